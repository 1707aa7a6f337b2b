package websearch

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/plugins/internal/htmltext"
	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/sdk/chatapi"
)

type provider struct {
	name, base, path, key string
	search                func(ctx context.Context, s *skill, query string) ([]hit, error)
}

func brave(ctx context.Context, s *skill, query string) ([]hit, error) {
	if utf8.RuneCountInString(query) > 400 || strings.Count(query, " ") >= 50 {
		return nil, errors.New("the query is over the 400 characters or 50 words that Brave takes")
	}
	answer, err := s.api.JSON(ctx, chatapi.Request{
		URL:    s.provider.path + "?" + url.Values{"q": {query}, "count": {strconv.Itoa(s.MaxResults)}, "text_decorations": {"false"}}.Encode(),
		Header: http.Header{"Accept": {"application/json"}, "X-Subscription-Token": {s.provider.key}},
	})
	if err == nil && answer.Get("type").Str != "search" && !answer.Get("web").Exists() { // With no result, there is no "web".
		return nil, s.api.Misfit()
	}
	hits := hitsIn(answer.Get("web.results"), "description")
	for i, h := range hits {
		hits[i].title, hits[i].snippet = html.UnescapeString(h.title), htmltext.Plain(h.snippet)
	}
	return hits, err
}

func tavily(ctx context.Context, s *skill, query string) ([]hit, error) {
	answer, err := s.api.JSON(ctx, chatapi.Request{
		URL: s.provider.path, Header: chatapi.Bearer(s.provider.key), Body: chatapi.Object{"query": query, "max_results": s.MaxResults},
	})
	if err == nil && !answer.Get("results").IsArray() {
		return nil, s.api.Misfit()
	}
	return hitsIn(answer.Get("results"), "content"), err
}

func searXNG(ctx context.Context, s *skill, query string) ([]hit, error) {
	api := s.api
	api.Judge = func(service chatapi.Service, reply chatapi.Reply) error {
		if reply.Status == http.StatusForbidden {
			return service.Fail(chatapi.Refused, "answered 403, as it does unless search.formats in its settings.yml lists json", "")
		}
		return s.api.Judge(service, reply)
	}
	answer, err := api.JSON(ctx, chatapi.Request{
		URL: s.provider.path + "?" + url.Values{"q": {withoutBangs(query)}, "format": {"json"}}.Encode(), Header: http.Header{"User-Agent": {web.UserAgent}},
	})
	if err == nil && !answer.Get("results").IsArray() {
		return nil, s.api.Misfit()
	}
	hits := hitsIn(answer.Get("results"), "content")
	if down := answer.Get("unresponsive_engines"); len(hits) == 0 && len(down.Array()) > 0 {
		return nil, fmt.Errorf("SearXNG found nothing, and some of its engines failed: %s", web.Brief(down.Raw, 300))
	}
	return hits, err
}

func hitsIn(results gjson.Result, snippet string) (hits []hit) {
	for _, result := range results.Array() {
		hits = append(hits, hit{result.Get("title").Str, result.Get("url").Str, result.Get(snippet).Str})
	}
	return hits
}

// withoutBangs quotes words such as !important, which would otherwise send the search to another engine.
func withoutBangs(query string) string {
	words := strings.Fields(query)
	for i, word := range words {
		if strings.HasPrefix(word, "!") {
			words[i] = "'" + word + "'"
		}
	}
	return strings.Join(words, " ")
}
