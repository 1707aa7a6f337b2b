package news

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/skill/internal/webtest"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

type object = map[string]any

const rss = "\n<?xml version='1.0' encoding='ISO-8859-1'?><rss><channel><title>Daily</title><image><title>Logo</title></image>" + `
<item><title>Undated</title><guid>https://site.test/u</guid></item>
<item><media:title>Photo</media:title><title>Caf` + "\xe9\x0b" + `& bar&nbsp;&amp;#8217;s</title><atom:link href="/no"/><link>/cafe?a=1&b=2</link>
<description><![CDATA[<p>Opens <b>today</b></p><script>x</script>]]></description><pubDate>Tuesday, 2 Jan 2024 20:00 PST</pubDate></item>
</channel></rss>`

func site(w http.ResponseWriter, r *http.Request) {
	body, found := map[string]string{
		"/rss": rss,
		"/atom": `<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="https://blog.test/a/"><a:title>Blog</a:title><a:entry xml:base="b/"><a:source><a:title>Other</a:title></a:source>
<a:title>Vec&lt;T&gt;</a:title><a:link rel="edit" href="/no"/><a:link xml:base="c/" href="vec"/><a:updated>2024-01-03T01:00:00Z</a:updated>
<a:content type="xhtml"><div><p>One</p><p>a &lt;b</p></div></a:content></a:entry></a:feed>`,
		"/json":    `{"version":"https://jsonfeed.org/version/1.1","title":"Notes","items":[{"id":1,"url":"/n","content_html":"<i>Hi</i>","date_published":"2024-01-04T00:00:00+02:00"}]}`,
		"/rdf":     `<rdf:RDF><channel><title>Old</title></channel><item><title>Ancient</title><dc:date>2001-05-06</dc:date></item></rdf:RDF>`,
		"/broken":  `<rss><channel><item><title>Whole</title></item><item><title>Ha`,
		"/page":    `<html><link rel=alternate type="application/atom+xml" href="atom">`,
		"/lure":    `<html><link rel=alternate type="application/rss+xml" href="http://stopped.test/rss">`,
		"/no-feed": `<html>Hello`,
	}[r.URL.Path]
	if !found {
		w.WriteHeader(http.StatusNotFound)
	}
	w.Header().Set("Content-Type", "text/html")
	_, _ = io.WriteString(w, body)
}

func options(t *testing.T, feeds ...string) plugintest.Options {
	o := webtest.Options(t, http.HandlerFunc(site), object{"feeds": feeds, "allowed_domains": []string{"*"}, "blocked_domains": []string{"other.test"}, "timeout_secs": 30})
	o.Env = append(o.Env, "TZ=UTC")
	return o
}

func TestConformance(t *testing.T) {
	t.Parallel()
	plugintest.Tools(t, plugintest.Manifest(t, Plugin()), options(t), plugintest.ToolCall{Tool: "news", Args: object{"url": "https://site.test/page"}, Want: "1. Vec<T>"})
}

func TestTheOwnersFeedsAreMergedNewestFirst(t *testing.T) {
	t.Parallel()
	p := plugintest.Start(t, options(t, "site.test/rdf", "https://site.test/rss", "feed://site.test/atom", "site.test/page", "site.test/json",
		"site.test/gone?token=hunter2", "stopped.test/rss", "other.test/rss"))
	const want = `1. Untitled (Notes, 2024-01-03 22:00 UTC)
https://site.test/n
Hi

2. Café & bar ’s (Daily, 2024-01-03 04:00 UTC)
https://site.test/cafe?a=1&b=2
Opens today

3. Vec<T> (Blog, 2024-01-03 01:00 UTC)
https://blog.test/a/b/c/vec
One a <b

4. Ancient (Old, 2001-05-06 00:00 UTC)

5. Undated (Daily)
https://site.test/u

Problems:
site.test: it answered 404 Not Found
stopped.test: the policy says no
other.test: other.test is in news.blocked_domains`
	if got := p.Succeeds(t, "news", object{}); got != want {
		t.Errorf("got:\n%s", got)
	}
	webtest.Holds(t, p.Succeeds(t, "news", object{"query": "TODAY café"}), "1. Café", "today\n\nProblems")
	webtest.Holds(t, p.Succeeds(t, "news", object{"limit": 1}), "Hi\n\nProblems")
}

func TestSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	p := plugintest.Start(t, options(t))
	p.Fails(t, "news", object{}, "host config set news.feeds")
	p.Fails(t, "news", object{"url": "http://site.test/no-feed"}, "announces no feed")
	p.Fails(t, "news", object{"url": "http://site.test/lure"}, "the policy says no")
	webtest.Holds(t, p.Succeeds(t, "news", object{"url": "http://site.test/broken"}), "1. Whole", "only in part")
}

func TestDates(t *testing.T) {
	for _, text := range []string{
		"Tue, 02 Jan 2024 09:00:00 GMT", "2 Jan 24 04:00 EST", "Tue, 02 January 2024  9:00:00", "Tue,02 Jan 2024 17:00:00 GMT+0800",
		"2024-01-02 09:00:00", "2024-01-02 17:00:00 +08:00", "2024-01-02T09:00:00.000Z", "2024-01-02T10:00+01:00",
		"Tue, 02 Jan 2024 09:00:00 +0000 (UTC)", "2024-01-02 17:00:00+08:00",
	} {
		if got := parseDate(text); !got.Equal(time.Date(2024, 1, 2, 9, 0, 0, 0, time.UTC)) {
			t.Errorf("%s: got %v", text, got)
		}
	}
	if got := parseDate("3 Sept 2024"); got.Format(time.DateOnly) != "2024-09-03" {
		t.Errorf("a day alone gave %v", got)
	}
}

func TestAFeedCutAnywhereGivesOnlyWholeItems(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		titles := rapid.SliceOfN(rapid.StringMatching(`[a-z<>"é]{1,9}`), 1, 5).Draw(t, "titles")
		at := time.Unix(rapid.Int64Range(0, 4e9).Draw(t, "time"), 0).In(time.FixedZone("", 1800*rapid.IntRange(-24, 24).Draw(t, "zone")))
		layout := rapid.SampledFrom([]string{time.RFC3339, time.RFC1123Z, "Monday, 2 Jan 2006 15:04:05 -07:00"}).Draw(t, "layout")
		text := bytes.NewBufferString("<rss>")
		for _, title := range titles {
			fmt.Fprintf(text, "<item><pubDate>%s</pubDate><title>", at.Format(layout))
			xml.Escape(text, []byte(title))
			text.WriteString("</title></item>")
		}
		text.WriteString("</rss>")
		cut := text.Bytes()[:text.Len()-rapid.IntRange(0, text.Len()).Draw(t, "lost")]
		f, err := parse(cut)
		if len(f.items) != bytes.Count(cut, []byte("</item>")) || (err == nil) != (len(cut) == text.Len()) {
			t.Fatalf("%s: %v, %v", cut, f, err)
		}
		for i, it := range f.items {
			if it.title != titles[i] || !it.at.Equal(at) {
				t.Fatalf("%s: %v", cut, it)
			}
		}
	})
}

func BenchmarkNews(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			feed := []byte("<rss><channel>")
			for i := range count {
				feed = fmt.Appendf(feed, "<item><title>Item %d</title><link>/%[1]d</link><pubDate>%s</pubDate><description>%s</description></item>",
					i, time.Unix(int64(i*7919%count)*60, 0).Format(time.RFC1123Z), strings.Repeat("Some &lt;b&gt;words&lt;/b&gt; to read. ", 10))
			}
			feed = append(feed, "</channel></rss>"...)
			s := &skill{settings: settings{TimeoutSecs: 30}, guard: webtest.Guard(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(feed) }))}
			webtest.Measure(b, func() (string, error) { return s.news(b.Context(), webtest.Call(), arguments{URL: "http://site.test"}) })
		})
	}
}
