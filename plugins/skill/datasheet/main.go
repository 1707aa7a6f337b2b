// Command reef-datasheet is the skill that searches boards' datasheets. It is apart from the board plugins, which needn't link PDFium.
package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/internal/hardware/sheets"
	"github.com/reef/reef/plugins/internal/pdftext"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

// perAnswer passages are shown at once, if they fit.
const perAnswer = 5

func main() { sdk.Main(plugin()) }

func plugin() sdk.Plugin {
	l := &library{}
	return sdk.Plugin{
		Name:        "datasheet",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Searches the datasheets of boards",
		Permissions: manifest.Permissions{Datasheets: true, Data: true},
		Start: func(_ context.Context, env sdk.Env) error {
			l.engine, l.dir = pdftext.NewEngine(filepath.Join(env.DataDir, "compiled")), filepath.Join(env.DataDir, "texts")
			return nil
		},
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "hardware_datasheet",
			Description: "Search the boards' datasheets and schematics for pins, wiring and registers.",
			Effect:      manifest.Reads,
			Repeatable:  true,
			Outside:     true,
		}, l.search)},
	}
}

type arguments struct {
	Query  string `json:"query"`
	Board  string `json:"board,omitempty" jsonschema:"Only the sheets named for it."`
	Offset int    `json:"offset,omitempty" min:"0"`
}

func (l *library) search(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	found, err := sheets.Find(call.Datasheets)
	if err != nil {
		return "", err
	} else if len(found) == 0 {
		return "", fmt.Errorf("there are no .md, .txt or .pdf files in %v", call.Datasheets)
	}
	l.prune(found)
	if own := slices.DeleteFunc(slices.Clone(found), func(s sheets.Sheet) bool { return !s.IsFor(args.Board) }); args.Board != "" && slices.ContainsFunc(own, isNotGeneric) {
		found = own
	}
	ranking, err := newRanking(args.Query)
	if err != nil {
		return "", err
	}
	aliases, notes := l.read(ctx, found, ranking)
	aliases = slices.DeleteFunc(aliases, func(alias sheets.Alias) bool { return !ranking.mentions(alias.Name) })
	if len(aliases) > 0 && args.Offset <= 0 {
		notes = slices.Insert(notes, 0, "Pin names: "+sheets.List(aliases))
	}
	preface := fmt.Sprintf("%.*s", call.MaxOutput/8, strings.Join(notes, "\n"))
	return strings.TrimSpace(preface + "\n\n" + show(ranking.best(), max(args.Offset, 0), call.MaxOutput-len(preface))), nil
}

func isNotGeneric(sheet sheets.Sheet) bool { return !sheet.IsFor() }

func show(passages []*passage, offset, room int) string {
	const roomForNote = 100
	if offset >= len(passages) {
		return fmt.Sprintf("No further passage holds those words; %d do in all.", len(passages))
	}
	var out strings.Builder
	for i, p := range passages[offset:] {
		text := fmt.Sprintf("[%s]\n%s\n\n", p.place, strings.TrimSpace(p.text))
		if i == perAnswer || i > 0 && out.Len()+len(text) > room-roomForNote {
			fmt.Fprintf(&out, "%d more passages match less well; for the next, pass offset %d.", len(passages)-offset-i, offset+i)
			break
		}
		out.WriteString(text)
	}
	return out.String()
}
