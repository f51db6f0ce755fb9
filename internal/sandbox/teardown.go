package sandbox

import (
	"os"
	"sync"
)

// teardowns frees what finished sandboxes leave in the kernel, in the background.
//
// A process cannot end until the kernel has freed what only it holds, and two things are slow
// to free: a mount namespace, since each overlay flushes the whole disk beneath it, and an
// inotify watcher. So belay opens those too, and closes them once no process is left.
type teardowns struct {
	byScratch sync.Map // has a channel for each Scratch, which is closed once its last mounts are gone
}

func (t *teardowns) begin(scratch string, held []*os.File) {
	done := make(chan struct{})
	t.byScratch.Store(scratch, done)
	go func() {
		for _, file := range held {
			_ = file.Close()
		}
		close(done)
		t.byScratch.CompareAndDelete(scratch, done)
	}()
}

// await returns once a Scratch is no longer mounted. The kernel may refuse a second overlay with the same writable directory.
func (t *teardowns) await(scratch string) {
	if done, ok := t.byScratch.Load(scratch); ok {
		<-done.(chan struct{})
	}
}

// forget says that a Scratch has new writable directories, which nothing has mounted.
func (t *teardowns) forget(scratch string) { t.byScratch.Delete(scratch) }
