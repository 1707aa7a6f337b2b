package news

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/internal/htmltext"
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
	// bases are the xml:base of the feed, the item and the link, each relative to the one before.
	bases [3]string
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
		chosen = append(chosen, item{title: web.Brief(it.title, maxTitle), link: it.absolute(address), summary: web.Brief(summary, maxSummary), source: source, at: it.at})
	}
	return chosen
}

func (it item) absolute(feed *url.URL) string {
	// The feed's own address may hold a password or a token.
	base := &url.URL{Scheme: feed.Scheme, Host: feed.Host, Path: feed.Path}
	for _, next := range it.bases {
		if u, err := base.Parse(next); err == nil {
			base = u
		}
	}
	if u, err := base.Parse(it.link); err == nil && it.link != "" && (u.Scheme == "http" || u.Scheme == "https") {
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
