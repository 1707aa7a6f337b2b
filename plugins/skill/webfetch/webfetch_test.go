package webfetch

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reef/reef/plugins/skill/internal/webtest"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

type object = map[string]any

func config(size int) object {
	return object{"allowed_domains": []string{"*"}, "blocked_domains": []string{"other.test"}, "max_response_size": size, "timeout_secs": 30}
}

// echo answers with the type and the body that the query gives.
func echo(w http.ResponseWriter, r *http.Request) {
	if to := r.FormValue("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	if w.Header().Set("Content-Type", r.FormValue("type")); r.URL.Path == "/gone" {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = io.WriteString(w, r.FormValue("body"))
}

func serving(contentType, body string) object {
	return object{"url": "https://site.test/dir/?" + url.Values{"type": {contentType}, "body": {body}}.Encode()}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	plugintest.Tools(t, plugintest.Manifest(t, Plugin()), webtest.Options(t, http.HandlerFunc(echo), config(1000)),
		plugintest.ToolCall{Tool: "web_fetch", Args: serving("text/html", "<a href=next>Next</a>"), Want: "[Next](https://site.test/dir/next)"})
}

func TestReadsTextOfAnyKind(t *testing.T) {
	t.Parallel()
	p := plugintest.Start(t, webtest.Options(t, http.HandlerFunc(echo), config(5000)))
	for _, test := range [][3]string{
		{"text/html", "<title>A &amp; B</title><nav>menu</nav><p>text", "Title: A & B"},
		{"text/html; charset=Shift_JIS", "\x93\xfa\x96\x7b", "日本"},
		{"text/html", "<meta charset=gb2312>\xd6\xd0\xce\xc4", "中文"},
		{"text/html", strings.Repeat(" ", 2000) + "café", "café"},
		{"text/plain", "caf\xe9", "café"},
		{"text/plain", "\xff\xfeh\x00\xe9\x00", "hé"},
		{"text/xml", "<?xml version='1.0' encoding='koi8-r'?><a>\xc4\xc1</a>", "<a>да</a>"},
		{"text/plain", "<b>as  it\n is</b>", "<b>as  it\n is</b>"},
		{"application/json", `{"a":  "<meta charset=gbk>é"}`, `{"a":  "<meta charset=gbk>é"}`},
		{"application/octet-stream", "BMW sells cars", "BMW sells cars"},
		{"", "<html><h1>Sniffed</h1>", "# Sniffed"},
		{"text/html", "<div id=app></div>", "may need a browser"},
	} {
		webtest.Holds(t, p.Succeeds(t, "web_fetch", serving(test[0], test[1])), test[2])
	}
	args := serving("text/html", "<nav>menu</nav><p>text")
	webtest.Holds(t, p.Succeeds(t, "web_fetch", args), "set whole for the rest too]\n\ntext")
	args["whole"] = true
	webtest.Holds(t, p.Succeeds(t, "web_fetch", args), "\nmenu\n\ntext")

	p.Fails(t, "web_fetch", serving("text/html", "%PDF-1.7"), "application/pdf, which is not text")
	p.Fails(t, "web_fetch", serving("image/png", "\x89PNG\r\n\x1a\n\x00"), "image/png, which is not text")
	p.Fails(t, "web_fetch", object{"url": "http://site.test/gone?body=Moved+away"}, "404 Not Found. Moved away")
	p.Fails(t, "web_fetch", object{"url": "http://site.test/?to=http://other.test/"}, "web_fetch.blocked_domains")
	p.Fails(t, "web_fetch", object{"url": "http://site.test/?to=http://stopped.test/"}, "the policy says no")
}

func TestAnEndlessCompressedBodyIsCut(t *testing.T) {
	t.Parallel()
	p := plugintest.Start(t, webtest.Options(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		for block, err := []byte(strings.Repeat("a", 1<<16)), error(nil); err == nil; {
			_, err = packed.Write(block)
		}
	}), config(100)))
	webtest.Holds(t, p.Succeeds(t, "web_fetch", object{"url": "http://site.test"}), "aaa\n[cut here, at the 100 bytes")
}

func TestAStalledServerIsGivenUp(t *testing.T) {
	t.Parallel()
	settings := config(100)
	settings["timeout_secs"] = 1
	p := plugintest.Start(t, webtest.Options(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), settings))
	p.Fails(t, "web_fetch", object{"url": "http://site.test"}, "took over 1s")
}

func TestPagesWithoutFetchingAgain(t *testing.T) {
	t.Parallel()
	var fetches, edition atomic.Int32
	options := webtest.Options(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		_, _ = fmt.Fprint(w, strings.Repeat("line\n", 10_000), "end ", edition.Load())
	}), config(500_000))
	p, args := plugintest.Start(t, options), object{"url": "http://site.test"}
	_, args["cursor"] = webtest.Split(p.Succeeds(t, "web_fetch", args))
	if webtest.Holds(t, p.Succeeds(t, "web_fetch", args), "end 0"); fetches.Load() != 1 {
		t.Errorf("it was fetched %d times", fetches.Load())
	}
	webtest.Holds(t, plugintest.Start(t, options).Succeeds(t, "web_fetch", args), "end 0")
	edition.Add(1)
	plugintest.Start(t, options).Fails(t, "web_fetch", args, "the page has changed")
}

func BenchmarkFetch(b *testing.B) {
	const section = `<h2>Title</h2><p>Some <b>bold</b> text with a <a href="/x">link</a> and more words to read here.</p><ul><li>one<li>two</ul>`
	for _, size := range []int{50_000, 500_000, 5_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			page := []byte(strings.Repeat(section, size/len(section)))
			s := &skill{settings: settings{MaxResponseSize: 500_000, TimeoutSecs: 30}}
			s.guard = webtest.Guard(b, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/html")
				_, _ = w.Write(page)
			}))
			webtest.Measure(b, func() (string, error) {
				return s.fetch(b.Context(), webtest.Call(), arguments{URL: "http://site.test"})
			})
		})
	}
}
