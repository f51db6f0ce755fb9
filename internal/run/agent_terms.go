package run

// Source is the document that a plan was made from.
type Source struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Text   string `json:"text,omitempty"`
}

// AgentTerms say what agents are told, and who reviews.
type AgentTerms struct{}

// Lines words the terms for approval.
func (t AgentTerms) Lines() []Line { return nil }

// WorkerReport is what a worker said of its change, beyond the summary.
type WorkerReport struct {
	Title   string   `json:"title,omitempty"` // a commit's subject
	Caveats []string `json:"caveats,omitempty"`
	Replies []string `json:"replies,omitempty"` // to the reviewer's findings
	// Structured says that the worker ended as it was asked to, so its summary covers the whole change.
	Structured bool `json:"structured,omitempty"`
}

func (t AgentTerms) changesFrom(old AgentTerms) []string { return nil }
