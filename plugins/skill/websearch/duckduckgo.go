package websearch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/sdk/chatapi"
)

// duckDuckGo has no API for results, so this reads its page for browsers without scripts.
func duckDuckGo(ctx context.Context, s *skill, query string) ([]hit, error) {
	if query = withoutBangs(query); utf8.RuneCountInString(query) >= 500 {
		return nil, errors.New("the query is over the 499 characters that DuckDuckGo takes")
	}
	reply, err := s.api.Ask(ctx, chatapi.Request{URL: s.provider.path + "?q=" + url.QueryEscape(query), Header: http.Header{"User-Agent": {web.UserAgent}}})
	if err != nil {
		return nil, err
	}
	page, err := html.Parse(bytes.NewReader(reply.Body))
	if err != nil {
		return nil, s.api.Misfit()
	}
	hits, listed, challenged := readResults(page)
	switch {
	case challenged || reply.Status == http.StatusAccepted:
		return nil, errors.New("DuckDuckGo asks for proof that a person is searching; try later, or the owner can choose another web_search.provider")
	case !listed && len(hits) == 0:
		return nil, s.api.Misfit()
	}
	return hits, nil
}

// readResults also says whether the page has a list, if only an empty one, and whether it asks for proof of a person.
func readResults(page *html.Node) (hits []hit, listed, challenged bool) {
	for n := range page.Descendants() {
		switch {
		case has(n, "id", "challenge-form"):
			challenged = true
		case has(n, "id", "links"), has(n, "class", "no-results"):
			listed = true
		case has(n, "class", "result__a"):
			hits = append(hits, hit{title: textOf(n), url: destination(n)})
		case has(n, "class", "result__snippet") && len(hits) > 0:
			hits[len(hits)-1].snippet = textOf(n)
		}
	}
	return hits, listed, challenged
}

// destination unwraps a result's link. It is "" for an advertisement.
func destination(link *html.Node) string {
	for n := range link.Ancestors() {
		if has(n, "class", "result--ad") {
			return ""
		}
	}
	address := attribute(link, "href")
	if u, err := url.Parse(address); err == nil && u.Path == "/l/" {
		address = cmp.Or(u.Query().Get("uddg"), address)
	}
	if strings.HasPrefix(address, "https://duckduckgo.com/y.js") {
		return ""
	}
	return address
}

func attribute(n *html.Node, name string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

func has(n *html.Node, name, word string) bool {
	return slices.Contains(strings.Fields(attribute(n, name)), word)
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for part := range n.Descendants() {
		if part.Type == html.TextNode {
			text.WriteString(part.Data)
		}
	}
	return text.String()
}
