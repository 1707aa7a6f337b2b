// Package report tells a person what a migration did, or would do.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/reef/reef/plugins/service/internal/display"
)

// Report is the outcome of one run.
type Report struct {
	Product string `json:"product"`
	Source  string `json:"source"`
	Home    string `json:"home"`
	DryRun  bool   `json:"dry_run"`

	Counts []*Count `json:"counts"`
	// Kept are what Reef has its own version of.
	Kept     []Item   `json:"kept"`
	LeftOut  []Item   `json:"left_out"`
	Enforced []string `json:"enforced"`
	Notes    []string `json:"notes"`

	secrets []string
}

// Count is how many things of one kind an agent got.
type Count struct {
	Agent   string `json:"agent"`
	Kind    string `json:"kind"`
	Brought int    `json:"brought"`
	Already int    `json:"already"`
}

// Item is something that wasn't brought.
type Item struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Count gives the tally of an agent's things of one kind.
func (r *Report) Count(agent, kind string) *Count {
	if last := len(r.Counts) - 1; last < 0 || r.Counts[last].Agent != agent || r.Counts[last].Kind != kind {
		r.Counts = append(r.Counts, &Count{Agent: agent, Kind: kind})
	}
	return r.Counts[len(r.Counts)-1]
}

// Hide keeps a secret out of the report. Masking a short word would garble it, and give the word away.
func (r *Report) Hide(secret string) {
	if len(secret) >= 8 {
		r.secrets = append(r.secrets, secret, strings.TrimPrefix(secret, "Bearer "))
	}
}

// Cleaner gives what makes a text safe to print.
func (r *Report) Cleaner() func(string) string {
	slices.SortFunc(r.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range r.secrets {
		pairs = append(pairs, secret, "[secret]")
	}
	masks := strings.NewReplacer(pairs...)
	return func(text string) string { return display.Line(masks.Replace(text)) }
}

func (r *Report) clean() {
	clean := r.Cleaner()
	for _, items := range []*[]Item{&r.Kept, &r.LeftOut} {
		distinct, seen := []Item{}, map[Item]bool{}
		for _, item := range *items {
			if !seen[item] {
				distinct, seen[item] = append(distinct, Item{clean(item.What), clean(item.Why)}), true
			}
		}
		*items = distinct
	}
	for _, lines := range []*[]string{&r.Enforced, &r.Notes} {
		distinct := []string{}
		for _, line := range *lines {
			if line = clean(line); !slices.Contains(distinct, line) {
				distinct = append(distinct, line)
			}
		}
		*lines = distinct
	}
}

// WriteJSON writes all of it.
func (r *Report) WriteJSON(w io.Writer) error {
	r.clean()
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes it for a person, with long lists cut short.
func (r *Report) WriteText(w io.Writer) error {
	r.clean()
	var out strings.Builder
	fmt.Fprintf(&out, "From %s in %s to Reef in %s\n", r.Product, display.Line(r.Source), display.Line(r.Home))
	brought := "BROUGHT"
	if r.DryRun {
		brought = "WOULD BRING"
		out.WriteString("This is a dry run: nothing was changed.\n")
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "\nAGENT\tWHAT\t%s\tTHERE ALREADY\n", brought)
	for _, count := range r.Counts {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%d\n", count.Agent, count.Kind, count.Brought, count.Already)
	}
	_ = table.Flush() // A builder takes anything.
	section(&out, "Kept as Reef has it", byReason(r.Kept))
	section(&out, "Left out", byReason(r.LeftOut))
	section(&out, "Newly enforced", r.Enforced)
	section(&out, "To know or do", r.Notes)
	_, err := io.WriteString(w, out.String())
	return err
}

func section(out *strings.Builder, title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "\n%s:\n  - %s\n", title, strings.Join(lines, "\n  - "))
	}
}

// byReason gives a line for each reason, with the things that it holds for.
func byReason(items []Item) (lines []string) {
	const most = 60
	things := map[string][]string{}
	for _, item := range items {
		if things[item.Why] = append(things[item.Why], item.What); len(things[item.Why]) == 1 {
			lines = append(lines, item.Why)
		}
	}
	for i, why := range lines {
		names := things[why]
		if len(names) > most {
			names = append(names[:most:most], fmt.Sprintf("and %d more, which --json lists", len(names)-most))
		}
		lines[i] = strings.Join(names, ", ") + ": " + why
	}
	return lines
}
