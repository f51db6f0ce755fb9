package engine

import (
	"belay/internal/audit"
	"belay/internal/cleanup"
)

// Audit explains and repairs runs that do not verify.
func (e *Engine) Audit() *audit.Auditor {
	return &audit.Auditor{Repo: e.Repo, Store: e.store, Consent: e.consentSource()}
}

// Cleaner removes what no run needs any more.
func (e *Engine) Cleaner() *cleanup.Cleaner {
	return &cleanup.Cleaner{Repo: e.Repo, Store: e.store, Pool: e.pool, CacheDir: e.Dirs.Cache, Consent: e.consentSource()}
}
