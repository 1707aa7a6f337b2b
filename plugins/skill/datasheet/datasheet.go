// Package datasheet is the skill that searches boards' datasheets. It is apart from the board plugins, which needn't link PDFium.
package datasheet

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/internal/hardware/datasheets"
	"github.com/reef/reef/plugins/internal/pdftext"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

// perAnswer passages are shown at once, if they fit.
const perAnswer = 5

// Plugin describes the skill.
func Plugin() sdk.Plugin {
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
	Board  string `json:"board,omitempty" jsonschema:"Only the sheets for this name or type."`
	Offset int    `json:"offset,omitempty" min:"0"`
}

func (l *library) search(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	found, err := datasheets.Find(call.Datasheets)
	if err != nil {
		return "", err
	} else if len(found) == 0 {
		return "", fmt.Errorf("there are no .md, .txt or .pdf files in %v", call.Datasheets)
	}
	l.prune(found)
	found, caveat := forBoard(found, args.Board, call.BoardTypes)
	ranking, err := newRanking(args.Query)
	if err != nil {
		return "", err
	}
	aliases, notes := l.read(ctx, found, ranking)
	aliases = slices.DeleteFunc(aliases, func(alias datasheets.Alias) bool { return !ranking.mentions(alias.Name) })
	if len(aliases) > 0 && args.Offset <= 0 {
		notes = slices.Insert(notes, 0, "Pin names: "+datasheets.List(aliases))
	}
	if caveat != "" {
		notes = slices.Insert(notes, 0, caveat)
	}
	preface := fmt.Sprintf("%.*s", call.MaxOutput/8, strings.Join(notes, "\n"))
	return strings.TrimSpace(preface + "\n\n" + show(ranking.best(), max(args.Offset, 0), call.MaxOutput-len(preface))), nil
}

// forBoard keeps the sheets for a board's name or type. If it has none of its own, all are kept, with a caveat.
func forBoard(all []datasheets.Sheet, board string, types map[string]string) (kept []datasheets.Sheet, caveat string) {
	if board == "" {
		return all, ""
	}
	names := []string{board}
	for name, kind := range types {
		if strings.EqualFold(name, board) || strings.EqualFold(kind, board) {
			names = append(names, name, kind)
		}
	}
	kept = slices.DeleteFunc(slices.Clone(all), func(s datasheets.Sheet) bool { return !s.IsFor(names...) })
	if slices.ContainsFunc(kept, func(s datasheets.Sheet) bool { return !s.IsFor() }) {
		return kept, ""
	}
	return all, fmt.Sprintf("No sheet is named for %.80q, so all were searched: what follows may be about another board.", board)
}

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
