package run

// Ticket is the issue on a forge that a run is for.
type Ticket struct {
	URL    string `json:"url"`
	Title  string `json:"title,omitempty"`
	Server string `json:"server,omitempty"` // such as https://github.com
	Repo   string `json:"repo,omitempty"`   // such as owner/name
	Number int    `json:"number,omitempty"`
}

// Goal is the goal of a run that was given none but the ticket. It is "" for a nil ticket.
func (t *Ticket) Goal() string {
	if t == nil {
		return ""
	}
	return t.Title
}
