// Command reef-documents holds the skill for PDFs, office files and images, and that for datasheets, which needs PDFium too.
package main

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/reef/reef/plugins/internal/bundle"
	"github.com/reef/reef/plugins/internal/pdftext"
	"github.com/reef/reef/plugins/skill/datasheet"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

func main() {
	bundle.Main("reef-documents", map[string]func() sdk.Plugin{"documents": plugin, "datasheet": datasheet.Plugin})
}

type skill struct {
	pdfs     *pdftext.Engine
	lastRead memo
	// writing keeps one change to a workbook from overwriting another.
	writing sync.Mutex
}

func plugin() sdk.Plugin {
	s := &skill{}
	return sdk.Plugin{
		Name:        "documents",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Reads and writes PDF, Word, PowerPoint and Excel files, and looks at images",
		Permissions: manifest.Permissions{Roots: manifest.Write, Data: true},
		Start: func(_ context.Context, env sdk.Env) error {
			s.pdfs = pdftext.NewEngine(filepath.Join(env.DataDir, "pdfium"))
			return nil
		},
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.ToolInfo{
				Name:        "pdf_read",
				Description: "Read a PDF document's text, or see a page (a scan, a chart) as a picture.",
				Effect:      manifest.Reads,
				Outside:     true,
			}, s.readPDF),
			sdk.NewTool(sdk.ToolInfo{
				Name:        "office_read",
				Description: "Read a Word document (docx), PowerPoint slides (pptx) or an Excel spreadsheet (xlsx) as Markdown.",
				Effect:      manifest.Reads,
				Outside:     true,
			}, s.readOffice),
			sdk.NewTool(sdk.ToolInfo{
				Name:        "document_write",
				Description: "Create a PDF, a Word document (docx) or a PowerPoint presentation (pptx) from Markdown, replacing the file.",
				Effect:      manifest.Writes,
			}, writeDocument),
			sdk.NewTool(sdk.ToolInfo{
				Name:        "spreadsheet_write",
				Description: "Create an Excel workbook (xlsx), or add rows and sheets to one, or edit its cells.",
				Effect:      manifest.Writes,
			}, s.writeSpreadsheet),
			sdk.NewTool(sdk.ToolInfo{
				Name:        "image_info",
				Description: "View an image (photo, picture, screenshot), with its format, size and dimensions.",
				Effect:      manifest.Reads,
			}, describeImage),
		},
	}
}
