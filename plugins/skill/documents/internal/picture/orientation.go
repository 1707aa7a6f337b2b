package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// Orientation is Exif's, from 1 to 8: what to do with the stored pixels to show them.
type Orientation int

const upright Orientation = 1

func (o Orientation) String() string {
	if o == upright {
		return "stored upright"
	}
	return [...]string{
		"mirrored", "turned 180°", "flipped top to bottom",
		"mirrored and turned 90° anticlockwise", "turned 90° clockwise", "mirrored and turned 90° clockwise", "turned 90° anticlockwise",
	}[o-2] + " by its Exif tag"
}

// Sideways says that width and height change places.
func (o Orientation) Sideways() bool { return o >= 5 }

func (o Orientation) apply(stored *image.RGBA) *image.RGBA {
	if o == upright {
		return stored
	}
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	if o.Sideways() {
		width, height = height, width
	}
	shown := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			fromX, fromY := x, y
			if o == 2 || o == 3 || o == 6 || o == 7 {
				fromX = width - 1 - x
			}
			if o == 3 || o == 4 || o == 7 || o == 8 {
				fromY = height - 1 - y
			}
			if o.Sideways() {
				fromX, fromY = fromY, fromX
			}
			shown.SetRGBA(x, y, stored.RGBAAt(fromX, fromY))
		}
	}
	return shown
}

// orientationOf looks in the first directory of the Exif data, which has the layout of a TIFF file.
func orientationOf(file []byte, format string) Orientation {
	const entrySize, orientationTag = 12, 0x0112
	exif := exifOf(file, format)
	var order binary.ByteOrder = binary.BigEndian
	if bytes.HasPrefix(exif, []byte("II")) {
		order = binary.LittleEndian
	}
	if len(exif) < 8 || int64(order.Uint32(exif[4:]))+2 > int64(len(exif)) {
		return upright
	}
	directory := exif[order.Uint32(exif[4:]):]
	for count, entries := order.Uint16(directory), directory[2:]; count > 0 && len(entries) >= entrySize; count, entries = count-1, entries[entrySize:] {
		if o := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && o >= 1 && o <= 8 {
			return Orientation(o)
		}
	}
	return upright
}

func exifOf(file []byte, format string) []byte {
	const header = "Exif\x00\x00"
	after := func(mark string, skip int) []byte {
		_, rest, _ := bytes.Cut(file, []byte(mark))
		return bytes.TrimPrefix(rest[min(skip, len(rest)):], []byte(header))
	}
	switch format {
	case "jpeg":
		return after(header, 0)
	case "png":
		return after("eXIf", 0)
	case "webp":
		return after("EXIF", 4)
	case "tiff":
		return file
	default:
		return nil
	}
}
