package redact

// HoldsCredential tells whether a text seems to have a credential, by the same rule as Added.
func (r *Redactor) HoldsCredential(s string) bool { return r != nil && len(r.credentials(s)) > 0 }
