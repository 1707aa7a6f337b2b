package webkit

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/proto/markdown"
)

// outline writes a tree briefly, as tag(content).
func outline(elements []element) string {
	var all strings.Builder
	for _, e := range elements {
		if e.Tag == "" {
			all.WriteString(e.Text)
			continue
		}
		all.WriteString(strings.Join(strings.Fields(e.Tag+" "+e.Href+" "+e.Language+" "+e.Task), ":") + "(" + e.Text + outline(e.Children) + ")")
	}
	return all.String()
}

func TestMarkdownBecomesATree(t *testing.T) {
	for source, want := range map[string]string{
		"# Hi\n\n**a** _b_ ~~c~~ `d`\ne &amp; \\*": "h1(Hi)p(strong(a) em(b) del(c) code(d)\ne & *)",
		"```go\nx := `<b>`\n```":                   "pre:go(x := `<b>`)",
		"2*3*4, 2**8 or 5~10 to 20~30":             "p(2*3*4, 2**8 or 5~10 to 20~30)",
		"- [x] a\n- b":                             "ul(li:completed(p(a))li(p(b)))",
		"|a|b|\n|-|-|\n|1|2|":                      "table(thead(th(a)th(b))tbody(tr(td(1)td(2))))",
		"|a|b|\n|-|-|\n|`x|y`|kept|":               "pre(|a|b|\n|-|-|\n|`x|y`|kept|)",
		"|a|b|\n|-|-|\n|`x\\|y`|":                  "table(thead(th(a)th(b))tbody(tr(td(code(x|y))td())))",
		"see https://example.com/a.":               "p(see a:https://example.com/a(https://example.com/a).)",
		"<ann@example.com>":                        "p(a:mailto:ann@example.com(ann@example.com))",
		"![cat](https://example.com/c.png)":        "p(a:https://example.com/c.png(cat))",
		"<script>x</script>\n\n[a]: b":             "p(<script>x</script>)p([a]: b)",
		"[a](javascript:x) [b](../pair)":           "p(span(a (javascript:x)) span(b (../pair)))",
		"[a](&#106;avascript:x) <data:x>":          "p(span(a (javascript:x)) span(data:x))",
	} {
		if got := outline(read(source).Blocks); got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestOnlyTheLastBlockStaysOpen(t *testing.T) {
	for _, last := range []string{"text\nmore", "  ```go\na\n\nb", "1. a\n\n   b\n2. c", "|a|\n|-|\n|1|", "|a|\n|-|\n|1|2|", "> a\n> b", "    code", "## é"} {
		if got := read("# Título\n\nfirst\n\n" + last).Open; got != last {
			t.Errorf("got %q, want %q", got, last)
		}
	}
}

func check(t rapid.TB, elements []element, depth int) {
	for _, e := range elements {
		if depth > maxNesting+1 {
			t.Fatalf("the tree is %d deep", depth)
		}
		if e.Tag == "a" && !safeAddress.MatchString(e.Href) {
			t.Fatalf("a link leads to %q", e.Href)
		}
		check(t, e.Children, depth+1)
	}
}

var safeAddress = regexp.MustCompile(`^(?i:https?://|mailto:)`)

func TestAnyMarkdownGivesASafeTree(t *testing.T) {
	pieces := strings.Split("*,**,_,~~,`,```,[,](,),![,<,>,> ,- ,1. ,\n,\n\n,\r\n,\t,|,|-|,#, ,é,a,javascript:,https://a.b,&#58;,\\,[x] ", ",")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 80).Draw(t, "pieces"), "")
		parsed := read(source)
		check(t, parsed.Blocks, 1)
		if !strings.HasSuffix(source, parsed.Open) {
			t.Fatalf("%q doesn't end with %q", source, parsed.Open)
		}
	})
}

// hostile are texts that cost a careless parser the square of their size.
func hostile(size int) map[string]string {
	fill := func(piece string) string { return strings.Repeat(piece, size/len(piece)) }
	half := func(piece string) string { return strings.Repeat(piece, size/2/len(piece)) }
	texts := map[string]string{
		"nested emphasis": half("*a **a ") + half(" a** a*"),
		"nested images":   half("![") + half("](b)"),
		"nested brackets": half("[") + half("]"),
		"short rows":      strings.Repeat("|a", markdown.MaxColumns) + "\n" + strings.Repeat("|-", markdown.MaxColumns) + "\n" + fill("x\n"),
		"wide table":      half("|a")[:size/4] + "\n" + half("|-")[:size/4] + "\n" + half("a\n"),
	}
	for _, piece := range []string{">", "- ", "*a_ ", "a* _", "~a*", "[a](", "[a](<b", "[a](b \"", "[ (](", "[a]", "[a\n", "`a``", "<a", "<a:", "a@", "a_", "(a", "www.", " http://a", "a|\n-|\n", "a\n"} {
		texts[piece] = fill(piece)
	}
	return texts
}

func TestHostileMarkdownStaysSmall(t *testing.T) {
	const size = 32 << 10
	for name, source := range hostile(size) {
		parsed := read(source)
		check(t, parsed.Blocks, 1)
		if encoded, err := json.Marshal(parsed); err != nil || len(encoded) > 40*size {
			t.Errorf("%q gave %d bytes: %v", name, len(encoded), err)
		}
	}
}

func BenchmarkHostileMarkdown(b *testing.B) {
	for name, source := range hostile(maxText) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read(source)
			}
		})
	}
}
