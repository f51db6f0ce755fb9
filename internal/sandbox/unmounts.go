package sandbox

import (
	"io"
	"sync"
)

// unmounts ends the mount namespaces of finished sandboxes in the background. That can be
// slow, since the kernel flushes the whole disk beneath each overlay as it unmounts it.
type unmounts struct {
	byScratch sync.Map // has a channel for each Scratch, which is closed once its last mounts are gone
}

// begin drops the last reference to a namespace in which no process is left.
func (u *unmounts) begin(scratch string, namespace io.Closer) {
	done := make(chan struct{})
	u.byScratch.Store(scratch, done)
	go func() {
		_ = namespace.Close()
		close(done)
		u.byScratch.CompareAndDelete(scratch, done)
	}()
}

// await returns once a Scratch is no longer mounted. The kernel may refuse a second overlay with the same writable directory.
func (u *unmounts) await(scratch string) {
	if done, ok := u.byScratch.Load(scratch); ok {
		<-done.(chan struct{})
	}
}

// forget says that a Scratch has new writable directories, which nothing has mounted.
func (u *unmounts) forget(scratch string) { u.byScratch.Delete(scratch) }
