package datasheet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/internal/pdftext/pdftest"
	"github.com/reef/reef/sdk/plugintest"
)

const tool = "hardware_datasheet"

var command = pdftest.Command("datasheet")

func write(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
}

func shelf(tb testing.TB, files map[string]string) (process *plugintest.Process, dir string) {
	dir = tb.TempDir()
	write(tb, dir, files)
	return plugintest.Start(tb, plugintest.Options{Command: command(tb), Datasheets: []string{dir}, BoardTypes: map[string]string{"shed": "uno"}}), dir
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q isn't where it should be in:\n%s", part, text)
		}
	}
}

// pdf has a page for each text.
func pdf(pages ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids []string
	for _, text := range pages {
		stream := "BT /F1 10 Tf 12 TL 40 750 Td (" + strings.ReplaceAll(text, "\n", ") Tj T* (") + ") Tj ET"
		kids = append(kids, fmt.Sprintf("%d 0 R", len(objects)+1))
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(stream), stream))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), strings.Join(kids, " "))
	var body, table strings.Builder
	body.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", body.Len())
		fmt.Fprintf(&body, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n", &body, len(objects)+1, &table, body.Len())
}

func TestSearch(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("The clock is enabled by the register.\n\n", 400)
	p, _ := shelf(t, map[string]string{
		"uno.md":          "# Uno\n\n" + filler + "## Lights\nThe red LEDs need a resistor.\n\n## Pin Aliases\nred_led: 13\npump: 4\n",
		"esp32/notes.txt": "The LED is blue.\n蜂鸣器接在五号引脚。",
		".git/hidden.md":  "red LED",
	})
	search := func(args map[string]any) string { return p.Succeeds(t, tool, args) }
	expect(t, search(map[string]any{"query": "turn on the red LED"}), "Pin names: red_led = 13 (uno.md)\n", "[uno.md, line", "resistor", "[esp32/notes.txt, line 1]", "pass offset 5")
	expect(t, search(map[string]any{"query": "蜂鸣器"}), "五号引脚")
	expect(t, search(map[string]any{"query": "clock", "offset": 99}), "No further passage")
	if text := search(map[string]any{"query": "LED", "board": "esp32"}); strings.Contains(text, "uno.md") || !strings.Contains(text, "blue") {
		t.Errorf("a search of one board's sheets gave:\n%s", text)
	}
	if text := search(map[string]any{"query": "LED", "board": "Shed"}); strings.Contains(text, "blue") || !strings.Contains(text, "uno.md") {
		t.Errorf("a search by a board's name gave:\n%s", text)
	}
	expect(t, search(map[string]any{"query": "LED", "board": "barn"}), `No sheet is named for "barn"`, "uno.md")
	p.Fails(t, tool, map[string]any{"query": "?"}, "1 to 64 words")
}

func TestSearchOfPDFs(t *testing.T) {
	t.Parallel()
	p, dir := shelf(t, map[string]string{"manual.pdf": pdf("Contents", "The buzzer is wired to PB3"), "broken.pdf": "%PDF-1.4 and no more"})
	query := map[string]any{"query": "buzzer"}
	expect(t, p.Succeeds(t, tool, query), "Not searched in full: broken.pdf: the PDF is damaged", "[manual.pdf, page 2]", "PB3")
	expect(t, p.Succeeds(t, tool, query), "[manual.pdf, page 2]", "PB3")
	write(t, dir, map[string]string{"manual.pdf": pdf("The buzzer has moved to PC7")})
	expect(t, p.Succeeds(t, tool, query), "[manual.pdf, page 1]", "PC7")
	write(t, dir, map[string]string{"manual.pdf": strings.Replace(pdf("Lost", "The buzzer is on PD2"), "Kids[4 0 R", "Kids[0 0 R", 1)})
	expect(t, p.Succeeds(t, tool, query), "manual.pdf: the pages [1] are damaged", "[manual.pdf, page 2]", "PD2")
}

func TestPassagesAreBoundedAndWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"\n", "\n# ", " ", "pin", strings.Repeat("引", 250)})
		for text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""); text != ""; text = text[passageEnd(text):] {
			if part := text[:passageEnd(text)]; part == "" || len(part) > passageSize || strings.ToValidUTF8(part, "") != part {
				t.Fatalf("the passage %q", part)
			}
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	page := strings.Repeat("Each pin of the port has a mode register, and a pull-up that software can enable.\n", 50)
	for _, pages := range []int{5, 500} {
		for name, content := range map[string]string{"a.md": strings.Repeat(page, pages), "a.pdf": pdf(strings.Split(strings.Repeat("\f"+page, pages)[1:], "\f")...)} {
			b.Run(fmt.Sprintf("%s/%d", name, pages), func(b *testing.B) {
				p, dir := shelf(b, map[string]string{"a.pdf": pdf("warm")})
				query := map[string]any{"query": "pull-up register"}
				p.Succeeds(b, tool, query)
				write(b, dir, map[string]string{name: content})
				b.ResetTimer()
				p.Succeeds(b, tool, query)
				first := b.Elapsed()
				for b.Loop() {
					p.Succeeds(b, tool, query)
				}
				b.ReportMetric(float64(first.Milliseconds()), "first-ms")
			})
		}
	}
}
