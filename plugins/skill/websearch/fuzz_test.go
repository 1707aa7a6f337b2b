package websearch

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// A result is read as it was written, whatever it says and whatever follows it, and none takes more than its three lines.
func FuzzResults(f *testing.F) {
	f.Add("Tea & <cake>", "/?q=a+b%20c&d", "All\n\n2. about", `<div class="result--ad"><a class="result__a" href="/l/?uddg=%0A">a</a><p class="result__snippet">b`)
	f.Fuzz(func(t *testing.T, title, path, snippet, rest string) {
		want := hit{title, "https://a.test" + path, snippet}
		page, err := html.Parse(strings.NewReader(fmt.Sprintf(`<div><a class="result__a" href="//duckduckgo.com/l/?uddg=%s&amp;rut=x">%s</a><a class="result__snippet">%s</a></div>`+
			`<div><a class="result__a"></a></div>%s`, url.QueryEscape(want.url), html.EscapeString(title), html.EscapeString(snippet), rest)))
		if err != nil || strings.Contains(title+snippet, "\x00") { // HTML can't hold that.
			return
		}
		hits, _, _ := readResults(page)
		if len(hits) == 0 || hits[0] != want {
			t.Fatalf("got %q", hits)
		}
		const count = 3
		if text := list(hits, count, 4000); strings.Count(text, "\n") >= 4*count-1 {
			t.Fatalf("got %q", text)
		}
	})
}
