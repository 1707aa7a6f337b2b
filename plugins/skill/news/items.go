package news

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/skill/internal/htmltext"
	"github.com/reef/reef/plugins/skill/internal/web"
)

type feed struct {
	title string
	items []item
}

// item's summary is HTML until it has been selected.
type item struct {
	title, link, summary, source string
	at                           time.Time
}

// selection is the newest items that hold all of some words.
type selection struct {
	words []string
	limit int
}

func (s selection) from(f feed, address *url.URL) (chosen []item) {
	source := web.Brief(cmp.Or(f.title, address.Hostname()), 80)
	for _, it := range newest(f.items) {
		if len(chosen) == s.limit {
			break
		}
		summary := htmltext.Plain(it.summary)
		text := strings.ToLower(it.title + " " + summary)
		if slices.ContainsFunc(s.words, func(word string) bool { return !strings.Contains(text, word) }) {
			continue
		}
		chosen = append(chosen, item{web.Brief(it.title, maxTitle), absolute(address, it.link), web.Brief(summary, maxSummary), source, it.at})
	}
	return chosen
}

func absolute(base *url.URL, link string) string {
	// The feed's own address may hold a password or a token.
	public := &url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path}
	if u, err := public.Parse(link); err == nil && link != "" && (u.Scheme == "http" || u.Scheme == "https") {
		return u.String()
	}
	return ""
}

// newest sorts items, those without a date last and in their feed's order, and drops repeats.
func newest(items []item) []item {
	slices.SortStableFunc(items, func(a, b item) int { return b.at.Compare(a.at) })
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(items, func(it item) bool {
		key := [2]string{it.link, it.title}
		repeated := it.link != "" && seen[key]
		seen[key] = true
		return repeated
	})
}
