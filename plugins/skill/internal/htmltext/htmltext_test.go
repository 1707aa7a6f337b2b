package htmltext

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var address = &url.URL{Scheme: "https", Host: "site.test", Path: "/docs/page"}

func TestMarkdown(t *testing.T) {
	for page, want := range map[string]string{
		"<h2>A <b>bold</b>\n move</h3>one<p>two <em> three </em>&amp; <b></b>10<sup>2</sup><br>four":                  "## A **bold** move\n\none\n\ntwo *three* & 10^2\nfour",
		`<a href="../a b?q=c d">x</a> <a href=#top>y</a> <a href="javascript:go()">z</a> <a href=/e></a>`:             "[x](https://site.test/a%20b?q=c%20d) y z",
		`<base href="//cdn.test/v/"><img src=a.png alt="A cat"><img src=b.png> <a href=c><h3>Card</h3><p>Text</a>`:    "![A cat](https://cdn.test/v/a.png) [Card Text](https://cdn.test/v/c)",
		"<ol start=9><li>a<ul><li>b<li><li>c</ul><li>d<br>e</ol>f":                                                    "9. a\n   - b\n   - c\n10. d\n    e\n\nf",
		"<blockquote>a<blockquote>b</blockquote></blockquote>c":                                                       "> a\n\n> > b\n\nc",
		"<pre><code>if a &lt; b {\n\n\t<span>```</span>\n}</code></pre><code>x_y</code>":                              "``````\nif a < b {\n\n\t```\n}\n``````\n\n`x_y`",
		"<table><tr><th>A<th>B<th>C<tr><td rowspan=2>1<td><td><p>a|b<tr><td colspan=2>2</table>":                      "| A | B | C |\n|---|---|---|\n| 1 | | a\\|b |\n| | 2 | |",
		"<table><tr><td><th>Q1<tr><th>Sales<td>5</table>":                                                             "| | Q1 |\n|---|---|\n| Sales | 5 |",
		"<table><tr><td>a<td>b<tr><td><p>one<p>two</div></table>":                                                     "a | b\n\none\n\ntwo",
		"<script>a<b>c</script><style>p{}</style><svg><text>d</text></svg><script/><noscript><p>shown</p></noscript>": "shown",
		"<nav>menu</nav>top<main>The story<aside>note</aside><p hidden>no</main><footer>legal</footer>":               "The story\n\nnote",
		"<article>one</article><article>two</article><div class='x sidebar'>ads</div>":                                "one\n\ntwo",
		"<h1>C#<a href=#c>#</a></h1><pre><code>a</code><code>b</code><button>copy</button></pre>":                     "# C#\n\n```\na\nb\n```",
		"<div hidden>All that there is</div>":                                                                         "All that there is",
		`<meta http-equiv=Refresh content="0; URL='/new'">`:                                                           "The page forwards to https://site.test/new",
	} {
		if got, err := Main(t.Context(), []byte(page), address); err != nil || got.Markdown != want {
			t.Errorf("%s\ngot  %q, %v\nwant %q", page, got.Markdown, err, want)
		}
	}
}

func TestNoWordIsLost(t *testing.T) {
	tags := strings.Fields("a b em code pre p div ul ol li blockquote table thead tr td th h1 main article nav br hr sup x-y")
	rapid.Check(t, func(t *rapid.T) {
		var page strings.Builder
		words := 0
		for _, tag := range rapid.SliceOfN(rapid.SampledFrom(tags), 0, 60).Draw(t, "tags") {
			fmt.Fprintf(&page, rapid.SampledFrom([]string{"<%s href=x rowspan=2>", "<%s>", "</%s>", "<%s/>"}).Draw(t, "form"), tag)
			if rapid.Bool().Draw(t, "word") {
				fmt.Fprintf(&page, " w%dw ", words)
				words++
			}
		}
		got, err := Whole(context.Background(), []byte(page.String()), address)
		for i, rest, found := 0, got.Markdown, false; i < words; i++ {
			if _, rest, found = strings.Cut(rest, fmt.Sprintf("w%dw", i)); !found || err != nil {
				t.Fatalf("word %d of %s is missing from %q: %v", i, &page, got.Markdown, err)
			}
		}
		if _, err := Main(context.Background(), []byte(page.String()), address); err != nil {
			t.Fatal(err)
		}
	})
}

var hostile = map[string]string{
	"quotes": "<blockquote>x", "lists": "<ul><li>x", "tables": "<table><tr><th rowspan=99999 colspan=99999>x",
	"formatting": "<b id=1><p><a href=x>x", "strays": "<div></span></li>x", "fences": "<pre>``````````````",
}

func repeated(piece string, size int) []byte {
	return []byte(strings.Repeat(piece, size/len(piece)) + "the end")
}

func TestHostileNestingIsReadToItsEnd(t *testing.T) {
	for name, piece := range hostile {
		page := repeated(piece, 200_000)
		if got, err := Main(t.Context(), page, address); err != nil || !strings.Contains(got.Markdown, "the end") || len(got.Markdown) > 10*len(page) {
			t.Errorf("%s: %d bytes, %v", name, len(got.Markdown), err)
		}
	}
}

func BenchmarkHostile(b *testing.B) {
	for name, piece := range hostile {
		for _, size := range []int{500_000, 5_000_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				page := repeated(piece, size)
				b.ReportAllocs()
				for b.Loop() {
					_, _ = Main(b.Context(), page, address)
				}
			})
		}
	}
}
