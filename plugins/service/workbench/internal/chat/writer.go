package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"
)

const (
	// Pieces of text are gathered for so long, or up to so many bytes.
	gatherFor = 50 * time.Millisecond
	maxPiece  = 64 << 10
)

// logWriter appends to a chat's log, under the chat's lock. If it can't, it ends the agent, whose work nobody would see.
type logWriter struct {
	chat    *chat
	fail    context.CancelCauseFunc
	file    *os.File
	written int
	// text of one kind is waiting for the timer.
	kind  string
	text  strings.Builder
	timer *time.Timer
}

func newLogWriter(c *chat, fail context.CancelCauseFunc) (*logWriter, error) {
	w := &logWriter{chat: c, fail: fail}
	return w, w.open()
}

// open also ends a line that a crash has torn.
func (w *logWriter) open() error {
	file, err := w.chat.chats.openLog(w.chat.session, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	if w.file != nil {
		_ = w.file.Close() // It has been deleted.
	}
	w.file = file
	w.chat.logs++
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		if last, _ := readSpan(file, info.Size()-1, info.Size()); string(last) != "\n" {
			_, _ = file.WriteString("\n") // The next write tells if it can't.
		}
	}
	return nil
}

// stream adds a piece of a reply or a thought.
func (w *logWriter) stream(kind, text string) {
	if kind != w.kind {
		w.flush()
	}
	w.kind = kind
	w.text.WriteString(text)
	if w.text.Len() >= maxPiece {
		w.flush()
	} else if w.timer == nil {
		w.timer = time.AfterFunc(gatherFor, func() {
			w.chat.mu.Lock()
			defer w.chat.mu.Unlock()
			w.timer = nil
			w.flush()
		})
	}
}

func (w *logWriter) flush() {
	for text := w.text.String(); text != ""; {
		cut := min(len(text), maxPiece)
		for cut < len(text) && !utf8.RuneStart(text[cut]) {
			cut++
		}
		w.write(event{Kind: w.kind, Text: text[:cut]})
		text = text[cut:]
	}
	w.text.Reset()
}

func (w *logWriter) add(e event) {
	w.flush()
	w.write(e)
}

func (w *logWriter) write(e event) {
	maxWritten := w.chat.chats.maxWritten
	if explains := e.Tone == "bad" && w.written < maxWritten+window; w.file == nil || w.written > maxWritten && !explains {
		return
	}
	var err error
	if isDeleted(w.file) { // As by `git clean -fdx`.
		err = w.open()
	}
	line := encode(e) + "\n"
	if err == nil {
		_, err = w.file.WriteString(line)
	}
	if w.written += len(line); err != nil {
		w.chat.chats.Log.Error("a chat's log can't be written", "session", w.chat.session.ID, "error", err)
		w.chat.trouble = fmt.Sprintf("%s was ended, since the chat's history can't be written: %v", w.chat.name, err)
		w.fail(errors.New(w.chat.trouble))
	} else if w.written > maxWritten {
		w.fail(problem("%s was ended, since it wrote more than %d MiB in one turn.", w.chat.name, maxWritten>>20))
	}
	w.chat.wake()
}

func isDeleted(file *os.File) bool {
	info, err := file.Stat()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 0
}

func (w *logWriter) close() {
	w.flush()
	_ = w.file.Close() // Each write has been checked.
	w.file = nil
}
