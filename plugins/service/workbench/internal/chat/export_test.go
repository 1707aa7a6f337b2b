package chat

import "time"

// Hurry sets how long a runtime may take to start, stay silent, and take to stop.
func (cs *Chats) Hurry(start, silence, stop time.Duration) {
	cs.patience = patience{start, silence, stop}
}

// LimitTurns sets what one turn may add to a log.
func (cs *Chats) LimitTurns(bytes int) { cs.maxWritten = bytes }
