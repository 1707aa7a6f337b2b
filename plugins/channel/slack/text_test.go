package slack

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/styled"
)

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		"<@UBOT|reef>, hi <@UANN>, ok":                      "hi @uann, ok",
		"<#C1|general> <#C2|> <!here> <!subteam^S1|@ops>":   "#general #C2 @here @ops",
		"<https://example.com/?a=1&amp;b=2>":                "https://example.com/?a=1&b=2",
		"<https://example.com|the page>":                    "the page (https://example.com)",
		"<http://main.py|main.py> <mailto:a@b.org|a@b.org>": "main.py a@b.org",
		"&amp;lt; &lt;@UBOT&gt; &copy;":                     "&lt; <@UBOT> &copy;",
	} {
		got, named := decode(text, self, strings.ToLower)
		testkit.Equal(t, got, want)
		testkit.Equal(t, named, strings.HasPrefix(text, "<@UBOT"))
	}
}

func awkwardText() *rapid.Generator[string] {
	pieces := []string{"<", ">", "&", "&lt;", "<@UBOT>", "<!here>", "|", "*", "```", " ", "\n", "(", ")", "https://", "a.b", "潮", "😀"}
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(parts []string) string { return strings.Join(parts, "") })
}

func TestEscapedTextComesBackAsItWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText().Draw(t, "text")
		if got, named := decode(escape(text), self, strings.ToLower); got != strings.TrimSpace(text) || named {
			t.Fatalf("got %q, %t", got, named)
		}
	})
}

func TestRichText(t *testing.T) {
	got, err := json.Marshal(richText(styled.Parse(
		"<b>a <i>b</i></b> <a href=\"https://example.com/x_(y)\">c</a>.\n\n<pre><code class=\"language-go\">*p &lt; 1</code></pre>\n<code>http://d</code>")))
	testkit.Must(t, err)
	testkit.Equal(t, string(got), `{"elements":[{"elements":[`+
		`{"style":{"bold":true},"text":"a ","type":"text"},{"style":{"bold":true,"italic":true},"text":"b","type":"text"},{"text":" c (","type":"text"},`+
		`{"type":"link","url":"https://example.com/x_(y)"},{"text":").","type":"text"}],"type":"rich_text_section"},`+
		`{"elements":[{"text":"*p \u003c 1","type":"text"}],"type":"rich_text_preformatted"},`+
		`{"elements":[{"style":{"code":true},"text":"http://d","type":"text"}],"type":"rich_text_section"}],"type":"rich_text"}`)
}

func TestRichTextIsValidAndLosesNoWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := []string{"x"}
		for _, tags := range rapid.SliceOf(rapid.SampledFrom([]string{"%", "<b>%</b>", "<i>%<code>%</code></i>", "<pre>%</pre>", "<blockquote>%<pre>%</pre></blockquote>"})).Draw(t, "tags") {
			pieces = append(pieces, strings.ReplaceAll(tags, "%", escape(awkwardText().Draw(t, "text"))))
		}
		markup := strings.Join(pieces, "")
		text := styled.Parse(markup)
		encoded, _ := json.Marshal(richText(text))
		var got block
		if json.Unmarshal(encoded, &got) != nil || !got.valid() || strings.ReplaceAll(got.shown(), "\n", "") != strings.ReplaceAll(text.Plain, "\n", "") {
			t.Fatalf("%q gave %s", markup, encoded)
		}
	})
}
