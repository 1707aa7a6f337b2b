package mailkit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestTableCellsStayApart(t *testing.T) {
	t.Parallel()
	for _, cell := range []string{"12", "<p>1</p><p>12</p>", "1<br>12"} {
		text, err := markdownOf("<table><tr><td>" + cell + "</td><td>34</td></tr><tr><td>56</td></tr></table>")
		if err != nil || strings.Contains(text, "1234") || !strings.Contains(text, "34\n") {
			t.Errorf("got %q, %v", text, err)
		}
	}
}

func TestNestingDoesntMultiplyTheText(t *testing.T) {
	t.Parallel()
	page := strings.Repeat("<blockquote>", 400) + strings.Repeat("<p>line</p>", 1000)
	text, err := markdownOf(page)
	if err != nil || strings.Count(text, "line") != 1000 || len(text) > 5*len(page) {
		t.Errorf("%d bytes became %d: %v", len(page), len(text), err)
	}
}

func TestWhatIsLeftOpenDoesntMultiplyTheTree(t *testing.T) {
	t.Parallel()
	for _, opening := range []string{"<b a=%d>", "<font size=%d>", "<a href=%d>" + strings.Repeat("<div>", 9), "<svg><style><p><i a=%d>"} {
		var openings []string
		for i := range 40 {
			openings = append(openings, fmt.Sprintf(opening, i))
		}
		page := "<p>" + strings.Join(openings, "") + strings.Repeat("<p>x", 1000)
		tree, err := html.Parse(strings.NewReader(simplified(page)))
		if err != nil {
			t.Fatal(err)
		}
		if nodes := len(slices.Collect(tree.Descendants())); nodes > 3*strings.Count(page, "<") {
			t.Errorf("%s: got %d nodes", opening, nodes)
		}
	}
	if page := simplified(strings.Repeat("<p>x", maxTags+9)); strings.Count(page, "x") != maxTags || !strings.HasSuffix(page, cutMark) {
		t.Errorf("%d paragraphs are left", strings.Count(page, "x"))
	}
}
