package typeset

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"image/color"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/image/draw"

	"github.com/reef/reef/plugins/skill/documents/internal/picture"
)

// ref is the number of one of a PDF's objects.
type ref int

func (r ref) String() string { return strconv.Itoa(int(r)) + " 0 R" }

// file collects a PDF's objects.
type file struct {
	out     bytes.Buffer
	offsets []int
	packer  *zlib.Writer
}

func newFile() *file {
	f := &file{packer: zlib.NewWriter(nil)}
	f.out.WriteString("%PDF-1.7\n%\xE2\xE3\xCF\xD3\n")
	return f
}

// reserve names an object that is set later.
func (f *file) reserve() ref {
	f.offsets = append(f.offsets, 0)
	return ref(len(f.offsets))
}

func (f *file) set(r ref, format string, args ...any) ref {
	f.offsets[r-1] = f.out.Len()
	fmt.Fprintf(&f.out, "%d 0 obj\n", r)
	fmt.Fprintf(&f.out, format, args...)
	f.out.WriteString("\nendobj\n")
	return r
}

func (f *file) add(format string, args ...any) ref { return f.set(f.reserve(), format, args...) }

func (f *file) raw(entries string, data []byte) ref {
	return f.add("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(data), data)
}

func (f *file) stream(entries string, data []byte) ref {
	var packed bytes.Buffer
	f.packer.Reset(&packed)
	_, _ = f.packer.Write(data) // A Buffer doesn't fail.
	_ = f.packer.Close()
	return f.raw(entries+"/Filter/FlateDecode", packed.Bytes())
}

func (f *file) finish(catalog, info ref) []byte {
	start := f.out.Len()
	fmt.Fprintf(&f.out, "xref\n0 %d\n0000000000 65535 f \n", len(f.offsets)+1)
	for _, offset := range f.offsets {
		fmt.Fprintf(&f.out, "%010d 00000 n \n", offset)
	}
	fmt.Fprintf(&f.out, "trailer\n<</Size %d/Root %s/Info %s>>\nstartxref\n%d\n%%%%EOF\n", len(f.offsets)+1, catalog, info, start)
	return f.out.Bytes()
}

// hex is text as the digits of UTF-16.
func hex(text string) string {
	var digits strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&digits, "%04X", unit)
	}
	return digits.String()
}

// image takes a JPEG as it is, where a PDF can.
func (f *file) image(p *picture.Picture) (ref, error) {
	head := fmt.Sprintf("/Subtype/Image/Width %d/Height %d/BitsPerComponent 8/ColorSpace/", p.Width, p.Height)
	if space := map[color.Model]string{color.GrayModel: "DeviceGray", color.YCbCrModel: "DeviceRGB"}; p.Format == "jpeg" && space[p.ColorModel] != "" {
		return f.raw(head+space[p.ColorModel]+"/Filter/DCTDecode", p.Data), nil
	}
	decoded, err := p.Decode()
	if err != nil {
		return 0, err
	}
	pixels := image.NewNRGBA(decoded.Bounds())
	draw.Draw(pixels, pixels.Rect, decoded, pixels.Rect.Min, draw.Src)
	colors, alpha := make([]byte, 0, len(pixels.Pix)/4*3), make([]byte, 0, len(pixels.Pix)/4)
	for rest := pixels.Pix; len(rest) > 0; rest = rest[4:] {
		colors, alpha = append(colors, rest[:3]...), append(alpha, rest[3])
	}
	mask := ""
	if !pixels.Opaque() {
		mask = "/SMask " + f.stream(head+"DeviceGray", alpha).String()
	}
	return f.stream(head+"DeviceRGB"+mask, colors), nil
}
