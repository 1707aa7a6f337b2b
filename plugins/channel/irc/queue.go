package irc

import (
	"slices"
	"sync"

	"github.com/ergochat/irc-go/ircmsg"
)

// maxUnread is how many messages may wait for the host.
const maxUnread = 8192

// said is a PRIVMSG, and the session on which it came.
type said struct {
	message ircmsg.Message
	on      *session
}

// queue holds what the host hasn't stored. It outlasts a session, since most servers keep no copy.
type queue struct {
	added chan struct{}
	mu    sync.Mutex
	lines []said
}

func newQueue() *queue { return &queue{added: make(chan struct{}, 1)} }

// add reports whether there is room for more.
func (q *queue) add(line said) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lines = append(q.lines, line)
	select {
	case q.added <- struct{}{}:
	default:
	}
	return len(q.lines) < maxUnread
}

func (q *queue) take(most int) (lines []said) {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(most, len(q.lines))
	lines, q.lines = q.lines[:n], q.lines[n:]
	return lines
}

func (q *queue) putBack(lines []said) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lines = slices.Concat(lines, q.lines)
}

// makeRoom drops the oldest lines, if a new session would otherwise fill the queue before it could be read.
func (q *queue) makeRoom() (dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	dropped = max(len(q.lines)-maxUnread/2, 0)
	q.lines = q.lines[dropped:]
	return dropped
}
