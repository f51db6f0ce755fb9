package secrets

// Knowing is a Finder that reads only these .env files, and the usual ones at the checkout's root.
// It does not search the checkout, so it costs the same in a repository of any size.
func (f *Finder) Knowing(envFiles []string) *Finder {
	return &Finder{repo: f.repo, EnvFiles: func() []string { return append([]string{".env", ".env.local"}, envFiles...) }}
}
