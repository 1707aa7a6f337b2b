package usage

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const columns = "started_at ended_at user runtime model project outcome tool_calls input_tokens output_tokens " +
	"cache_read_tokens cache_write_tokens reasoning_tokens tokens usd session id"

func (u *Usage) serveExport(c *bench.Call) error {
	s, err := u.selection(c)
	if err != nil {
		return err
	}
	switch c.Request.URL.Query().Get("format") {
	case "csv":
		attach(c, "text/csv; charset=utf-8", "usage.csv")
		return u.writeCSV(c, s)
	case "json":
		attach(c, "application/json", "usage.json")
		return u.writeJSON(c, s)
	}
	return bench.Refuse(http.StatusBadRequest, "validation", "a format is csv or json")
}

func attach(c *bench.Call, contentType, name string) {
	c.Header().Set("Content-Type", contentType)
	c.Header().Set("Content-Disposition", "attachment; filename="+name)
}

func (u *Usage) writeJSON(c *bench.Call, s selection) error {
	fmt.Fprint(c, "[")
	out, comma := json.NewEncoder(c), ""
	if err := u.each(c.Request.Context(), s, func(r *row) error {
		fmt.Fprint(c, comma)
		comma = ","
		return out.Encode(r)
	}); err != nil {
		return err
	}
	_, err := fmt.Fprintln(c, "]")
	return err
}

func (u *Usage) writeCSV(c *bench.Call, s selection) error {
	fmt.Fprint(c, "\uFEFF") // Without it, Excel doesn't read UTF-8.
	out := csv.NewWriter(c)
	defer out.Flush()
	if err := out.Write(strings.Fields(columns)); err != nil {
		return err
	}
	return u.each(c.Request.Context(), s, func(r *row) error {
		usd := ""
		if r.USD != nil {
			usd = strconv.FormatFloat(*r.USD, 'f', 6, 64)
		}
		return out.Write([]string{
			r.StartedAt.Format(time.RFC3339), r.EndedAt.Format(time.RFC3339), text(r.User), text(r.Runtime), text(r.Model), text(r.Project), string(r.Outcome),
			count(&r.ToolCalls), count(r.Input), count(r.Output), count(r.CacheRead), count(r.CacheWrite), count(r.Reasoning), count(r.Tokens), usd, r.Session, r.ID,
		})
	})
}

// text keeps a spreadsheet from taking a name for a formula, a number or a date. Some split cells at a semicolon or a tab.
func text(cell string) string {
	cell = strings.NewReplacer(";", ";'", "\t", "\t'", "\n", " ", "\r", " ").Replace(cell)
	if first, _ := utf8.DecodeRuneInString(cell); cell != "" && !unicode.IsLetter(first) {
		return "'" + cell
	}
	return cell
}

func count(n *int64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatInt(*n, 10)
}
