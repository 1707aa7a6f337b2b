package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/picture"
	"github.com/reef/reef/plugins/skill/documents/internal/slides"
	"github.com/reef/reef/plugins/skill/documents/internal/typeset"
	"github.com/reef/reef/plugins/skill/documents/internal/word"
	"github.com/reef/reef/sdk"
)

// A picture in a document is scaled down to these, and all of them together may have maxPictures bytes.
const (
	embeddedSide, embeddedSize = 3000, 4 << 20
	maxPictures                = 200 << 20
)

type documentArguments struct {
	Path     sdk.Path `json:"path" jsonschema:"Ends in .pdf, .docx or .pptx"`
	Content  string   `json:"content" jsonschema:"Markdown. In slides, # or ## or --- starts one, and a paragraph that begins Notes: starts its speaker notes"`
	Pictures sdk.Path `json:"pictures,omitzero" jsonschema:"Folder that the names in ![](name) start from. Default: the working folder"`
	Paper    string   `json:"paper,omitempty" enum:"a4,letter" default:"a4"`
}

func writeDocument(ctx context.Context, call *sdk.Call, args documentArguments) (string, error) {
	format := strings.ToLower(path.Ext(args.Path.String()))
	if format != ".pdf" && format != ".docx" && format != ".pptx" {
		return "", fmt.Errorf("%s must end in .pdf, .docx or .pptx", args.Path)
	}
	blocks, err := flow.Parse(args.Content, (&album{folder: args.Pictures, loaded: map[string]*picture.Picture{}}).load)
	if err != nil {
		return "", err
	} else if !slices.ContainsFunc(blocks, func(b flow.Block) bool { return b.Kind != flow.Rule }) {
		return "", errors.New("the content is empty")
	}
	width, height := 595.3, 841.9
	if args.Paper == "letter" {
		width, height = 612, 792
	}
	var data []byte
	var about string
	switch format {
	case ".docx":
		data, err = word.Write(blocks, width, height)
	case ".pptx":
		var count int
		data, count, err = slides.Write(blocks)
		about = " It has " + english.Plural(count, "slide", "") + "."
	default:
		var pdf typeset.PDF
		pdf, err = typeset.Write(ctx, blocks, width, height, call.DataDir)
		data, about = pdf.Data, " It has "+english.Plural(pdf.Pages, "page", "")+"."+warnOf(pdf.Missing)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %s (%d bytes).%s", args.Path, len(data), about), args.Path.WriteFile(data)
}

func warnOf(missing []rune) string {
	const named = 20
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("\nWarning: no font on this machine has %d of its characters, such as %q. Each is shown as its number, like [%U]. "+
		"Install a font for them, such as Noto, or write a DOCX.", len(missing), string(missing[:min(named, len(missing))]), missing[0])
}

// album loads a document's pictures, all from below one folder that the policy has allowed.
type album struct {
	folder sdk.Path
	loaded map[string]*picture.Picture
	size   int
}

func (a *album) load(name string) (*picture.Picture, error) {
	if known := a.loaded[name]; known != nil {
		return known, nil
	} else if strings.Contains(name, "://") || strings.HasPrefix(name, "data:") {
		return nil, fmt.Errorf("the picture %.80q must be saved as a file first", name)
	}
	at, err := a.folder.Join(name)
	if err != nil {
		return nil, fmt.Errorf("picture %w; name its folder in pictures, and the file from there", err)
	}
	p, err := readPicture(at)
	if unescaped, _ := url.PathUnescape(name); errors.Is(err, fs.ErrNotExist) && unescaped != name && unescaped != "" {
		return a.load(unescaped)
	} else if err != nil {
		return nil, err
	}
	if p, err = p.Within(embeddedSide, embeddedSize); err != nil {
		return nil, named(at, err)
	}
	if a.size += len(p.Data); a.size > maxPictures {
		return nil, fmt.Errorf("the pictures have over %d MB in all", maxPictures>>20)
	}
	a.loaded[name] = p
	return p, nil
}
