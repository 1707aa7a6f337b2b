// Package typeset lays out a document as a PDF, in the fonts of the machine.
package typeset

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/shaping"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
	"github.com/reef/reef/plugins/skill/documents/internal/picture"
)

// PDF is a finished document.
type PDF struct {
	Data  []byte
	Pages int
	// Missing lists the characters that no font has. Each is shown as its number, such as [U+0F40].
	Missing []rune
}

type document struct {
	file          *file
	fonts         *fonts
	glyphs        glyphs
	shown         map[rune]bool
	images        map[*picture.Picture]ref
	segmenter     shaping.Segmenter
	shaper        shaping.HarfbuzzShaper
	wrapper       shaping.LineWrapper
	width, height float64

	tree, resources ref
	pages           []ref
	marks           []bookmark

	// The page so far, and how far down it is filled.
	page  bytes.Buffer
	links []ref
	y     float64
}

type bookmark struct {
	title string
	page  int
	y     float64
}

// Write makes a PDF for paper of a size in points. It keeps a list of the machine's fonts in cacheDir.
func Write(ctx context.Context, blocks []flow.Block, width, height float64, cacheDir string) (PDF, error) {
	all, err := loadFonts(cacheDir)
	if err != nil {
		return PDF{}, err
	}
	f := newFile()
	d := &document{
		file: f, width: width, height: height, y: margin, tree: f.reserve(), resources: f.reserve(),
		fonts:  &fonts{FontMap: all, region: regionOf(blocks), found: map[wanted]*font.Face{}},
		glyphs: glyphs{file: f, codes: map[clusterKey]code{}, open: map[*font.Face]*typeface{}},
		shown:  map[rune]bool{}, images: map[*picture.Picture]ref{},
	}
	all.SetQuery(d.fonts.query())
	for i, b := range blocks {
		var next flow.Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		if err := cmp.Or(ctx.Err(), d.block(b, next)); err != nil {
			return PDF{}, err
		}
	}
	d.endPage(len(d.pages) > 0)
	pdf := PDF{Data: d.finish(), Pages: len(d.pages)}
	for c, shown := range d.shown {
		if !shown {
			pdf.Missing = append(pdf.Missing, c)
		}
	}
	slices.Sort(pdf.Missing)
	return pdf, nil
}

func (d *document) endPage(numbered bool) {
	if numbered {
		number := d.wrap(flow.Plain(strconv.Itoa(len(d.pages)+1)), smallSize, d.width)[0]
		d.show(number, 0, d.width, d.height-margin/2, smallSize, flow.Center, quietColor)
	}
	d.pages = append(d.pages, d.file.add("<</Type/Page/Parent %s/MediaBox[0 0 %.2f %.2f]/Resources %s/Contents %s/Annots%s>>",
		d.tree, d.width, d.height, d.resources, d.file.stream("", d.page.Bytes()), d.links))
	d.page.Reset()
	d.links, d.y = nil, margin
}

func (d *document) room() float64 { return d.height - margin - d.y }

// need starts a new page unless that much is left of this one, or it is new.
func (d *document) need(height float64) {
	if height > d.room() && d.y > margin {
		d.endPage(true)
	}
}

func (d *document) rectangle(x, top, width, height float64, color string) {
	fmt.Fprintf(&d.page, "%s rg %.2f %.2f %.2f %.2f re f\n", color, x, d.height-top-height, width, height)
}

func (d *document) finish() []byte {
	var images strings.Builder
	for _, image := range slices.Sorted(maps.Values(d.images)) {
		fmt.Fprintf(&images, "/I%d %s", image, image)
	}
	d.file.set(d.resources, "<</Font<<%s>>/XObject<<%s>>>>", d.glyphs.embed(), &images)
	d.file.set(d.tree, "<</Type/Pages/Count %d/Kids%s>>", len(d.pages), d.pages)
	title := ""
	if len(d.marks) > 0 {
		title = "/Title<FEFF" + hex(d.marks[0].title) + ">"
	}
	return d.file.finish(d.file.add("<</Type/Catalog/Pages %s%s>>", d.tree, d.outline()), d.file.add("<<%s/Producer(Reef)>>", title))
}

// outline writes the bookmarks, and gives the catalog's entry for them.
func (d *document) outline() string {
	if len(d.marks) == 0 {
		return ""
	}
	root := d.file.reserve()
	for i, mark := range d.marks {
		self, neighbors := d.file.reserve(), ""
		if i > 0 {
			neighbors += "/Prev " + (self - 1).String()
		}
		if i+1 < len(d.marks) {
			neighbors += "/Next " + (self + 1).String()
		}
		d.file.set(self, "<</Title<FEFF%s>/Parent %s%s/Dest[%s/XYZ 0 %.0f null]>>", hex(mark.title), root, neighbors, d.pages[mark.page], d.height-mark.y)
	}
	d.file.set(root, "<</Type/Outlines/Count %d/First %s/Last %s>>", len(d.marks), root+1, root+ref(len(d.marks)))
	return "/Outlines " + root.String()
}
