package main

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"testing"

	"golang.org/x/image/bmp"
)

// gradient grows redder to the right, and greener downwards.
func gradient(d *desk, format string, width, height int) string {
	pixels := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			pixels.SetRGBA(x, y, color.RGBA{uint8(x * 255 / width), uint8(y * 255 / height), 0, 255})
		}
	}
	var file bytes.Buffer
	switch format {
	case "jpeg":
		d.must(jpeg.Encode(&file, pixels, nil))
	case "bmp":
		d.must(bmp.Encode(&file, pixels))
	case "gif":
		d.must(gif.Encode(&file, pixels, nil))
	default:
		d.must(png.Encode(&file, pixels))
	}
	return file.String()
}

func (d *desk) shown(tool, name string, more args) image.Image {
	d.Helper()
	response := d.process.Call(d, tool, d.at(name, more))
	if len(response.GetImages()) != 1 {
		d.Fatalf("%d pictures come with: %s", len(response.GetImages()), response.GetOutput())
	}
	shown := response.GetImages()[0]
	pixels, format, err := image.Decode(bytes.NewReader(shown.GetData()))
	if err != nil || shown.GetMediaType() != "image/"+format || format != "png" && format != "jpeg" {
		d.Fatalf("the picture is %s, called %s: %v", format, shown.GetMediaType(), err)
	}
	return pixels
}

func TestImageIsDescribedAndScaledDown(t *testing.T) {
	d := newDesk(t)
	d.put("wide.jpg", gradient(d, "bmp", 4000, 50))
	d.holds(d.call("image_info", "wide.jpg", args{"include_base64": true}), "Format: BMP", "Size: 600054 bytes", "Dimensions: 4000×50", "landscape", "Shown at 1568×19", "too long")
	if size := d.shown("image_info", "wide.jpg", nil).Bounds().Size(); size != image.Pt(1568, 19) {
		t.Errorf("it is shown at %v", size)
	}
	d.put("dot", gradient(d, "png", 1, 1))
	d.holds(d.call("image_info", "dot", args{"include_base64": true}), "square", "data:image/png;base64,iVBOR")
}

func TestPhotoIsShownUpright(t *testing.T) {
	d := newDesk(t)
	photo := gradient(d, "jpeg", 64, 32)
	// Whether the stored corner that is shown at the top left is on the right, and at the bottom.
	for i, want := range [][2]bool{{false, false}, {true, false}, {true, true}, {false, true}, {false, false}, {false, true}, {true, true}, {true, false}} {
		d.put("a.jpg", photo[:2]+"\xFF\xE1\x00\x22Exif\x00\x00MM\x00\x2A\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"+string(rune(i+1))+"\x00\x00\x00\x00\x00\x00"+photo[2:])
		pixels := d.shown("image_info", "a.jpg", nil)
		red, green, _, _ := pixels.At(1, 1).RGBA()
		if got := [2]bool{red > 0x8000, green > 0x8000}; got != want || (pixels.Bounds().Dx() == 32) != (i >= 4) {
			t.Errorf("orientation %d shows the corner %v of %v", i+1, got, pixels.Bounds())
		}
	}
	d.holds(d.call("image_info", "a.jpg", nil), "Dimensions: 32×64", "portrait, turned 90° anticlockwise")
}

func TestBombAndDamagedImagesAreRefused(t *testing.T) {
	d := newDesk(t)
	small := gradient(d, "gif", 8, 8)
	d.put("bomb", small[:6]+"\xFF\xFF\xFF\xFF"+small[10:])
	d.fails("image_info", "bomb", nil, "65535×65535 pixels")
	d.put("cut", gradient(d, "png", 64, 64)[:60])
	d.fails("image_info", "cut", nil, "damaged")
}
