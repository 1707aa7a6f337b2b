package e2e

import (
	"bytes"
	"image"
	"image/png"
	"path/filepath"
	"testing"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func TestDocumentsAreWrittenAndReadWithinThePolicy(t *testing.T) {
	f := newFixture(t, "")
	var picture bytes.Buffer
	f.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))))
	f.write(filepath.Join(f.workspace, "chart.png"), picture.String())
	f.write(filepath.Join(f.home, "private", "photo.png"), picture.String())
	sheet := calls("spreadsheet_write")
	sheet.Calls[0].Arguments = []byte(`{"path": "a.xlsx", "sheets": [{"rows": [["007", 2.5, null, {"date": "2026-03-31"}]]}]}`)
	for _, step := range []struct {
		call modelserver.Reply
		want string
	}{
		{calls("tool_search", "query", "excel"), "spreadsheet_write"},
		{sheet, "Wrote a.xlsx"},
		{calls("office_read", "path", "a.xlsx"), `007 \| 2\.5 \| 2026-03-31`},
		{calls("document_write", "path", "out/a.pdf", "content", "Coral\n\n![](chart.png)"), "1 page"},
		{calls("pdf_read", "path", "out/a.pdf"), "Coral"},
		{calls("document_write", "path", "b.docx", "content", "![](photo.png)", "pictures", filepath.Join(f.home, "private")), "Refused"},
	} {
		f.model.Add(step.call, says("done"))
		f.host("agent", "-m", "go")
		f.matches(f.lastMessage(), step.want)
	}
	f.has("b.docx", false)
}
