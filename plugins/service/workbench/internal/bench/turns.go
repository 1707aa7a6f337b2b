package bench

import "sync"

// Turns has a lock for each name, for as long as anybody wants it.
type Turns struct{ taken sync.Map }

// Take waits for a name's turn.
func (t *Turns) Take(name string) (done func()) {
	own := make(chan struct{})
	for {
		other, taken := t.taken.LoadOrStore(name, own)
		if !taken {
			return func() {
				t.taken.Delete(name)
				close(own)
			}
		}
		<-other.(chan struct{})
	}
}
