package run

// Ticket is the issue on a forge that a run is for.
type Ticket struct {
	URL string `json:"url"`
}
