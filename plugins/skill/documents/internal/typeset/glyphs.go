package typeset

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/shaping"

	"github.com/reef/reef/plugins/skill/documents/internal/picture"
)

// em is the size at which all text is shaped, and the unit of glyphs in a PDF.
const em = 1000

// A PDF gets Type 3 fonts, whose glyphs are drawings, so outlines can come from a font of any format.
// Each drawing is a whole cluster, such as a letter with its marks, and so stands for exactly its text when that is copied.
type typeface struct {
	ref      ref
	clusters []cluster
}

type cluster struct {
	text   string
	face   *font.Face
	glyphs []shaping.Glyph
	width  float64
}

// code is how a page's content names a cluster.
type code struct {
	*typeface
	index int
}

type clusterKey struct {
	face       *font.Face
	text, more string
	first      font.GID
}

// glyphs are the clusters that a document uses.
type glyphs struct {
	file  *file
	codes map[clusterKey]code
	open  map[*font.Face]*typeface
	all   []*typeface
}

func (g *glyphs) code(c cluster) code {
	const perTypeface = 255
	key := clusterKey{face: c.face, text: c.text, first: c.glyphs[0].GlyphID}
	for _, glyph := range c.glyphs {
		if len(c.glyphs) > 1 || glyph.XOffset != 0 || glyph.YOffset != 0 {
			key.more += fmt.Sprint(glyph.GlyphID, glyph.XOffset, glyph.YOffset, glyph.Advance, ";")
		}
	}
	if known, ok := g.codes[key]; ok {
		return known
	}
	t := g.open[c.face]
	if t == nil || len(t.clusters) == perTypeface {
		t = &typeface{ref: g.file.reserve()}
		g.open[c.face], g.all = t, append(g.all, t)
	}
	c.glyphs, c.width = slices.Clone(c.glyphs), math.Round(c.width)
	t.clusters = append(t.clusters, c)
	g.codes[key] = code{t, len(t.clusters)}
	return g.codes[key]
}

// embed writes the fonts, and gives their entries for the pages' resources.
func (g *glyphs) embed() string {
	var entries strings.Builder
	for _, t := range g.all {
		var names, drawings, widths, texts, images strings.Builder
		for i, c := range t.clusters {
			fmt.Fprintf(&names, "/g%d", i+1)
			fmt.Fprintf(&drawings, "/g%d %s", i+1, g.file.stream("", g.draw(c, &images)))
			fmt.Fprintf(&widths, "%.0f ", c.width)
			fmt.Fprintf(&texts, "1 beginbfchar <%02X> <%s> endbfchar\n", i+1, hex(c.text))
		}
		meanings := g.file.stream("", []byte("/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Text def /CMapType 2 def\n"+
			"1 begincodespacerange <00> <FF> endcodespacerange\n"+texts.String()+"endcmap CMapName currentdict /CMap defineresource pop end end"))
		g.file.set(t.ref, "<</Type/Font/Subtype/Type3/FontBBox[0 0 0 0]/FontMatrix[.001 0 0 .001 0 0]/FirstChar 1/LastChar %d/Widths[%s]"+
			"/Encoding<</Differences[1%s]>>/CharProcs<<%s>>/Resources<</XObject<<%s>>>>/ToUnicode %s>>",
			len(t.clusters), &widths, &names, &drawings, &images, meanings)
		fmt.Fprintf(&entries, "/F%d %s", t.ref, t.ref)
	}
	return entries.String()
}

// draw gives a cluster's outlines, or its picture if it is a colored emoji.
func (g *glyphs) draw(c cluster, images *strings.Builder) []byte {
	var path, pictures bytes.Buffer
	left, bottom, right, top := 0.0, 0.0, c.width, 0.0
	pen, scale := 0.0, em/float64(c.face.Upem())
	for _, glyph := range c.glyphs {
		x, y := pen+units(glyph.XOffset), units(glyph.YOffset)
		pen += units(glyph.Advance)
		extents, _ := c.face.GlyphExtents(glyph.GlyphID)
		x0, y1 := x+float64(extents.XBearing)*scale, y+float64(extents.YBearing)*scale
		x1, y0 := x0+float64(extents.Width)*scale, y1+float64(extents.Height)*scale
		left, bottom, right, top = min(left, x0), min(bottom, y0), max(right, x1), max(top, y1)
		if outline, ok := c.face.GlyphDataOutline(glyph.GlyphID); ok && len(outline.Segments) > 0 {
			trace(&path, outline, x, y, scale)
		} else if bitmap := bitmapOf(c.face, glyph.GlyphID); bitmap != nil {
			if image, err := g.file.image(bitmap); err == nil {
				fmt.Fprintf(images, "/I%d %s", image, image)
				fmt.Fprintf(&pictures, "q %.0f 0 0 %.0f %.0f %.0f cm /I%d Do Q\n", x1-x0, y1-y0, x0, y0, image)
			}
		}
	}
	if path.Len() > 0 {
		path.WriteString("f")
	}
	if pictures.Len() > 0 {
		return fmt.Appendf(nil, "%.0f 0 d0\n%s%s", c.width, &pictures, &path)
	}
	return fmt.Appendf(nil, "%.0f 0 %.0f %.0f %.0f %.0f d1\n%s", c.width, left-1, bottom-1, right+1, top+1, &path)
}

func bitmapOf(face *font.Face, id font.GID) *picture.Picture {
	bitmap, _ := face.GlyphDataBitmap(id)
	p, _ := picture.Read(bitmap.Data)
	return p
}

func trace(path *bytes.Buffer, outline font.GlyphOutline, x, y, scale float64) {
	var at opentype.SegmentPoint
	towards := func(from, to opentype.SegmentPoint) opentype.SegmentPoint {
		return opentype.SegmentPoint{X: from.X + (to.X-from.X)*2/3, Y: from.Y + (to.Y-from.Y)*2/3}
	}
	for _, segment := range outline.Segments {
		points := segment.ArgsSlice()
		if segment.Op == opentype.SegmentOpQuadTo { // PDF has only cubic curves.
			points = []opentype.SegmentPoint{towards(at, points[0]), towards(points[1], points[0]), points[1]}
		}
		for _, at = range points {
			fmt.Fprintf(path, "%.0f %.0f ", x+float64(at.X)*scale, y+float64(at.Y)*scale)
		}
		path.WriteString([...]string{opentype.SegmentOpMoveTo: "m\n", opentype.SegmentOpLineTo: "l\n", opentype.SegmentOpQuadTo: "c\n", opentype.SegmentOpCubeTo: "c\n"}[segment.Op])
	}
}
