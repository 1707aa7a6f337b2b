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
		"<h2>A <b>bold</b>\n move</h3>one<p>two <em> three </em>&amp; <b></b>10<sup>2</sup><br>four":                  "## A **bold** move\n\none\n\ntwo *three* & 10^(2)\nfour",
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

func TestFiguresKeepTheirMeaning(t *testing.T) {
	for page, want := range map[string]string{
		"<table><tr><td>Day<td>Out<td>In<td>Sum<tr><td>1<td>50<td>&nbsp;<td>950<tr><td><td><td>7<td>957</table>x": "Day | Out | In | Sum\n1 | 50 | | 950\n| | 7 | 957\n\nx",
		"<table><tr><td><p>1</p><td><p>&nbsp;</p><td><p>50</p><tr><td><p>2<p>May<td><td><p>7":                     "1 | | 50\n\n2\n\nMay\n\n| | 7",
		"<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>d<td>e<td>f<tr><td>g":                              "a | b | | c\n| d | e | f\ng",
		"<table><tr><td>menu<td><td><h1>Story</h1>":                                                               "menu\n\n# Story",
		"<s>100</s> <i style='text-decoration: line-through'>90</i> 2<sup>10</sup>5 101<sub>2</sub>":              "~~100~~ ~~90~~ 2^(10)5 101_(2)",
		"<pre>10<sup>3</sup></pre>": "```\n10^(3)\n```",
		"<math><mfrac><mn>1</mn><msqrt><mn>2</mn></msqrt></mfrac><mo>+</mo><msup><mn>10</mn><mn>3</mn></msup></math>": "(1)/(√(2))+10^(3)",
		"<ol><li value=7>a<li>b</ol><ol reversed start=3><li>c<li>d</ol><ol reversed><li>e</ol>":                      "7. a\n8. b\n\n3. c\n2. d\n\n- e",
		"<select><option>S<option>M</select><textarea>a <b>\n c</textarea>":                                           "S\nM\n\n```\na <b>\n c\n```",
		"<table><tr><th><pre>a\nb</pre>": "| a<br>b |\n|---|",
	} {
		if got, err := Whole(t.Context(), []byte(page), address); err != nil || got.Markdown != want || Mail(page).Markdown != want {
			t.Errorf("%s\ngot  %q, %v\nmail %q\nwant %q", page, got.Markdown, err, Mail(page).Markdown, want)
		}
	}
	if got, _ := Main(t.Context(), []byte("<svg aria-label=Yes></svg> <svg><title>No</title></svg>"), address); got.Markdown != "Yes No" || got.Title != "" {
		t.Errorf("pictures gave %+v", got)
	}
	if got := Plain("<del>9</del> 10<sup>3</sup>"); got != "~~9~~ 10^(3)" {
		t.Errorf("a summary gave %q", got)
	}
}

func TestNoWordIsLost(t *testing.T) {
	tags := strings.Fields("a b em code pre p div ul ol li blockquote table thead tr td th h1 main article nav br hr sup x-y mfrac select option")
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
