package typeset

import (
	"bytes"
	"io"
	"log"
	"unicode"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/harfbuzz"
	"github.com/go-text/typesetting/language"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
	"golang.org/x/image/font/gofont/goitalic"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"

	"github.com/reef/reef/plugins/skill/documents/internal/flow"
)

// fonts finds a font for each character among the machine's. A machine with none still has Go's, for Latin, Greek and Cyrillic.
type fonts struct {
	*fontscan.FontMap
	// region ends the name of the font for Han characters, whose shapes differ between languages.
	region string
	style  flow.Style
	found  map[wanted]*font.Face
	script language.Script
	// asked is what the font map is set to.
	asked variant
}

type variant struct {
	bold, italic, code bool
	script             language.Script
}

type wanted struct {
	variant
	character rune
}

func loadFonts(cacheDir string) (*fontscan.FontMap, error) {
	all := fontscan.NewFontMap(log.New(io.Discard, "", 0))
	_ = all.UseSystemFonts(cacheDir) // It fails where there are none.
	for name, data := range map[string][]byte{"regular": goregular.TTF, "bold": gobold.TTF, "italic": goitalic.TTF, "bold italic": gobolditalic.TTF, "mono": gomono.TTF} {
		if err := all.AddFont(bytes.NewReader(data), name, ""); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func regionOf(blocks []flow.Block) string {
	for _, b := range blocks {
		for _, c := range b.Text.String() {
			if c > unicode.MaxLatin1 && unicode.In(c, unicode.Hiragana, unicode.Katakana) {
				return "JP"
			}
		}
	}
	return "SC"
}

// SetScript is called by the segmenter before it asks for a run's fonts.
func (f *fonts) SetScript(script language.Script) { f.script = script }

// ResolveFace remembers its answers, since each change of style has the font map sort all fonts again.
func (f *fonts) ResolveFace(c rune) *font.Face {
	key := wanted{f.variant(f.script), c}
	if f.found[key] == nil {
		// A symbol takes the script of the text around it, but its font may be known only by a script of its own.
		for _, script := range []language.Script{f.script, language.LookupScript(c)} {
			if f.found[key] = f.resolve(c, script); draws(f.found[key], c) {
				break
			}
		}
	}
	return f.found[key]
}

func (f *fonts) variant(script language.Script) variant {
	return variant{f.style.Bold, f.style.Italic, f.style.Code, script}
}

func (f *fonts) resolve(c rune, script language.Script) *font.Face {
	if next := f.variant(script); next != f.asked {
		f.asked = next
		f.SetQuery(f.query())
		f.FontMap.SetScript(script)
	}
	return f.FontMap.ResolveFace(c)
}

func (f *fonts) query() fontscan.Query {
	query := fontscan.Query{Families: []string{"Noto Sans", "Liberation Sans", "Helvetica Neue", "Arial", "DejaVu Sans", "Go"}}
	if f.style.Code {
		query.Families = []string{"DejaVu Sans Mono", "Liberation Mono", "Menlo", "Go Mono"}
	}
	query.Families = append(query.Families, "Noto Sans CJK "+f.region, fontscan.SansSerif)
	if f.style.Bold {
		query.Aspect.Weight = font.WeightBold
	}
	if f.style.Italic {
		query.Aspect.Style = font.StyleItalic
	}
	return query
}

// draws says whether the font has something to show for a character, or none is needed.
func draws(face *font.Face, c rune) bool {
	if unicode.IsSpace(c) || harfbuzz.IsDefaultIgnorable(c) {
		return true
	}
	id, has := face.NominalGlyph(c)
	if !has || id == 0 {
		return false
	}
	outline, _ := face.GlyphDataOutline(id)
	return len(outline.Segments) > 0 || bitmapOf(face, id) != nil
}
