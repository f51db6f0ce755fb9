package secrets

// Shallow is a Finder that knows only the usual .env files at the checkout's root.
// It does not search the checkout, so it costs the same in a repository of any size.
func (f *Finder) Shallow() *Finder {
	return &Finder{repo: f.repo, EnvFiles: func() []string { return []string{".env", ".env.local"} }}
}
