package chat

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	logName = "chat.jsonl"
	// window is the most that is read at once, and more than any line that is written.
	window = 4 << 20
	// A page ends at the start of a turn, once it has so many turns or bytes.
	pageTurns = 20
	pageBytes = 256 << 10
	// maxPage is in events, for a turn that has more.
	maxPage = 2000
)

// The kinds of event.
const (
	kindUser    = "user"
	kindText    = "text"
	kindThought = "thought"
	kindTool    = "tool"
	kindPlan    = "plan"
	kindAnswer  = "answer"
	kindNotice  = "notice"
	kindEnd     = "end"
	kindClear   = "clear"
)

// event is a line of the log. Anyone who can write the project may have written it, so it is shown and never acted on.
type event struct {
	// At is where it starts in the log, which is its number. It isn't stored.
	At    int64           `json:"at,omitempty"`
	Kind  string          `json:"kind"`
	Text  string          `json:"text,omitempty"`
	Tone  string          `json:"tone,omitempty"`
	Files []file          `json:"files,omitempty"`
	Tool  *bench.ToolCall `json:"tool,omitempty"`
	Plan  []step          `json:"plan,omitempty"`
}

type step struct {
	Text   string `json:"text"`
	Status string `json:"status"`
}

func (e event) streams() bool { return e.Kind == kindText || e.Kind == kindThought }

func parseEvent(line []byte, at int64) (e event, ok bool) {
	if json.Unmarshal(line, &e) != nil {
		return e, false
	}
	e.At = at
	if e.Tone != "warn" && e.Tone != "bad" {
		e.Tone = ""
	}
	known := []string{kindUser, kindText, kindThought, kindTool, kindPlan, kindAnswer, kindNotice, kindEnd, kindClear}
	return e, slices.Contains(known, e.Kind) && (e.Kind == kindTool) == (e.Tool != nil) && len(e.Files) <= maxFiles && len(e.Plan) <= maxSteps
}

// joined has the pieces of each text as one event.
func joined(events []event) []event {
	whole := []event{}
	for i := 0; i < len(events); {
		first := events[i]
		var text strings.Builder
		for text.WriteString(first.Text); i+1 < len(events) && first.streams() && events[i+1].Kind == first.Kind; i++ {
			text.WriteString(events[i+1].Text)
		}
		first.Text = text.String()
		whole = append(whole, first)
		i++
	}
	return whole
}

// page is the events from one place in the log up to another.
type page struct {
	Events []event `json:"events"`
	From   int64   `json:"from"`
	To     int64   `json:"to"`
}

func (cs *Chats) openLog(session bench.Session, flag int) (*os.File, error) {
	folder, err := cs.Sessions.Archive(session, bench.Records)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Open(logName, flag|os.O_CREATE)
}

func readSpan(log io.ReaderAt, from, to int64) ([]byte, error) {
	data := make([]byte, max(0, to-from))
	n, err := log.ReadAt(data, from)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// readBefore gives the events that end by a place: a window's worth or, if short, a page's. A line that isn't whole yet is left for later.
func readBefore(log io.ReaderAt, end int64, short bool) (page, error) {
	start := max(0, end-window)
	data, err := readSpan(log, start, end)
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	p := page{To: start + int64(len(data))}
	for turns, count := 0, 0; len(data) > 0 && (!short || count < maxPage); {
		cut := bytes.LastIndexByte(data[:len(data)-1], '\n') + 1
		if cut == 0 && start > 0 && start+int64(len(data)) < end {
			break // Its start is before the window.
		}
		e, ok := parseEvent(data[cut:], start+int64(cut))
		if data = data[:cut]; !ok {
			continue
		}
		if last := len(p.Events) - 1; !e.streams() || last < 0 || p.Events[last].Kind != e.Kind {
			count++
		}
		if p.Events = append(p.Events, e); short && e.Kind == kindUser {
			if turns++; turns == pageTurns || p.To-e.At > pageBytes {
				break
			}
		}
	}
	slices.Reverse(p.Events)
	p.Events, p.From = joined(p.Events), start+int64(len(data))
	return p, err
}

// readAfter gives what follows a place, up to another and within a window.
func readAfter(log io.ReaderAt, start, end int64) (page, error) {
	data, err := readSpan(log, start, min(end, start+window))
	p := page{From: start, To: start}
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		if e, ok := parseEvent(line, p.To); ok {
			p.Events = append(p.Events, e)
		}
		p.To += int64(len(line))
	}
	if p.To == start && len(data) == window { // No event is so long.
		p.To += window
	}
	p.Events = joined(p.Events)
	return p, err
}
