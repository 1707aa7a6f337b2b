package terminal

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"mime"
	"net/http"
	"regexp"
	"strconv"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/terminal/screen"
)

const pageRows = 500

// page is some rows as text, from the row with the number From. First is the oldest that is kept.
type page struct {
	First int64  `json:"first"`
	From  int64  `json:"from"`
	Text  string `json:"text"`
}

// serveHistory gives the rows before the one that "before" names, or else the last ones and the screen.
func (e *Terminals) serveHistory(c *bench.Call) error {
	before, err := strconv.ParseInt(cmp.Or(c.Request.FormValue("before"), strconv.FormatInt(math.MaxInt64, 10)), 10, 64)
	if err != nil {
		return bench.Refuse(http.StatusBadRequest, "validation", "before is the number of a row")
	}
	var p page
	if err := e.withHistory(c.Session, func(past *history, shown []byte) error {
		to := max(past.first(), min(before, past.end))
		p.First, p.From = past.first(), max(past.first(), to-pageRows)
		rows, err := past.read(p.From, to)
		if before > past.end {
			rows = append(rows, shown...)
		}
		p.Text = string(screen.Clean(rows, false))
		return err
	}); err != nil {
		return err
	}
	return c.Reply(p)
}

// serveExport gives Markdown. The text is an indented block, which unlike a fenced one it can't end.
func (e *Terminals) serveExport(c *bench.Call) error {
	var next, end int64
	var last []byte
	if err := e.withHistory(c.Session, func(past *history, shown []byte) error {
		next, end, last = past.first(), past.end, shown
		return nil
	}); err != nil {
		return err
	}
	c.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	c.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": c.Session.Name + ".md"}))
	fmt.Fprintf(c, "# %s\n\n    ", regexp.MustCompile(`[[:punct:]]`).ReplaceAllString(c.Session.Name, `\$0`))
	write := func(rows []byte) error {
		_, err := c.Write(bytes.ReplaceAll(screen.Clean(rows, false), []byte("\n"), []byte("\n    ")))
		return err
	}
	// It is read a page at a time, so that a slow download doesn't hold the terminal up.
	for seen := int64(0); seen < end; seen = next {
		var rows []byte
		if err := e.withHistory(c.Session, func(past *history, _ []byte) (err error) {
			from := max(next, past.first())
			next = min(max(from, min(from+pageRows, end)), past.end)
			if rows, err = past.read(min(from, next), next); from > seen {
				rows = append(fmt.Appendf(nil, "[%d rows are no longer kept]\n", from-seen), rows...)
			}
			end = min(end, past.end)
			return err
		}); err != nil {
			return err
		}
		if err := write(rows); err != nil {
			return err
		}
	}
	return write(last)
}
