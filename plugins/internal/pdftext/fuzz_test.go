//nolint:revive // The names with underscores are those of PDFium.
package pdftext

import (
	"slices"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"
	"github.com/klippa-app/go-pdfium/structs"
)

// scattered stands in for PDFium. Each character takes the next four bytes of places, round and round: its x, y, size and slant.
type scattered struct {
	pdfium.Pdfium
	units  []uint16
	places []byte
}

func (s scattered) at(index, field int) float32 {
	return float32(s.places[(4*index+field)%len(s.places)])
}

func (s scattered) FPDFText_CountChars(*requests.FPDFText_CountChars) (*responses.FPDFText_CountChars, error) {
	return &responses.FPDFText_CountChars{Count: len(s.units)}, nil
}

func (s scattered) FPDFText_GetUnicode(q *requests.FPDFText_GetUnicode) (*responses.FPDFText_GetUnicode, error) {
	return &responses.FPDFText_GetUnicode{Unicode: uint(s.units[q.Index])}, nil
}

func (s scattered) FPDFText_GetLooseCharBox(q *requests.FPDFText_GetLooseCharBox) (*responses.FPDFText_GetLooseCharBox, error) {
	left := s.at(q.Index, 0)
	return &responses.FPDFText_GetLooseCharBox{Rect: structs.FPDF_FS_RECTF{Left: left, Right: left + s.at(q.Index, 2)/2}}, nil
}

func (s scattered) FPDFText_GetCharOrigin(q *requests.FPDFText_GetCharOrigin) (*responses.FPDFText_GetCharOrigin, error) {
	return &responses.FPDFText_GetCharOrigin{Y: float64(s.at(q.Index, 1))}, nil
}

func (s scattered) FPDFText_GetFontSize(q *requests.FPDFText_GetFontSize) (*responses.FPDFText_GetFontSize, error) {
	return &responses.FPDFText_GetFontSize{FontSize: float64(s.at(q.Index, 2))}, nil
}

func (s scattered) FPDFText_GetMatrix(q *requests.FPDFText_GetMatrix) (*responses.FPDFText_GetMatrix, error) {
	return &responses.FPDFText_GetMatrix{Matrix: structs.FPDF_FS_MATRIX{A: 1, B: s.at(q.Index, 3) / 1280, D: 1}}, nil
}

// Wherever the characters stand, no letter, digit or accent is lost or doubled.
func FuzzLayout(f *testing.F) {
	f.Add("a b c\nd e f\n", []byte{0, 100, 10, 0, 0, 0, 0, 0, 50, 100, 10, 0, 0, 0, 0, 0, 100, 100, 10, 0, 0, 0, 0, 0})
	f.Add("1. x103 hy\x02phen\n\u05d0\u05b8\u05d1 (12) \u05d2 go\n漢字 𝐀", []byte{9, 80, 10, 0, 14, 84, 7, 0, 90, 60, 20, 200})
	f.Add("a\xffb\xff𝐀", []byte{0})
	f.Fuzz(func(t *testing.T, text string, places []byte) {
		if len(places) == 0 {
			return
		}
		units := utf16.Encode([]rune(text))
		for i, unit := range units {
			if unit == utf8.RuneError { // A font's table can give half a pair.
				units[i] = 0xd800
			}
		}
		p := page{pdfium: scattered{units: units, places: places}}
		if got := arrange(p.phrases(p.characters())); !slices.Equal(inventory(got), inventory(text)) {
			t.Fatalf("got %q", got)
		}
	})
}

func inventory(text string) []rune {
	kept := slices.DeleteFunc([]rune(text), func(c rune) bool { return !unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) })
	slices.Sort(kept)
	return kept
}
