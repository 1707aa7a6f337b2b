// Package picture reads image files, and turns and scales them.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // Registers the format.
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/bmp" // Registers the format.
	"golang.org/x/image/draw"
	_ "golang.org/x/image/tiff" // Registers the format.
	_ "golang.org/x/image/webp" // Registers the format.
)

const (
	// MaxSize is the largest file.
	MaxSize   = 100 << 20
	maxPixels = 128_000_000
)

// Picture is an image file.
type Picture struct {
	Data []byte
	// Format is png, jpeg, gif, webp, bmp or tiff.
	Format string
	// Config describes the pixels as they are stored, before the orientation is applied.
	image.Config
	Orientation Orientation
}

// Read decodes no more than the header.
func Read(data []byte) (*Picture, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("it isn't a PNG, JPEG, GIF, WebP, BMP or TIFF image")
	case err != nil:
		return nil, undecodable(err)
	case config.Width < 1 || config.Height < 1:
		return nil, errors.New("the image has no pixels")
	case config.Width > maxPixels/config.Height:
		return nil, fmt.Errorf("the image would unpack to %d×%d pixels, and the limit is %d million", config.Width, config.Height, maxPixels/1_000_000)
	}
	return &Picture{data, format, config, orientationOf(data, format)}, nil
}

func undecodable(err error) error {
	return fmt.Errorf("the image is damaged, or of a kind that can't be read: %w", err)
}

// Decode gives the pixels as they are stored.
func (p *Picture) Decode() (image.Image, error) {
	pixels, _, err := image.Decode(bytes.NewReader(p.Data))
	if err != nil {
		return nil, undecodable(err)
	}
	return pixels, nil
}

// Within gives it as an upright PNG or JPEG with no side over that many pixels, and of at most about that many bytes.
func (p *Picture) Within(side, size int) (*Picture, error) {
	pixels, err := p.Decode()
	if err != nil {
		return nil, err
	}
	if (p.Format == "png" || p.Format == "jpeg") && p.Orientation == upright && max(p.Width, p.Height) <= side && len(p.Data) <= size {
		return p, nil
	}
	if p.Format == "jpeg" {
		size = 0
	}
	return Encode(p.Orientation.apply(shrink(pixels, side)), size)
}

// Encode makes a PNG, or a JPEG if that would be over size bytes.
func Encode(pixels *image.RGBA, size int) (*Picture, error) {
	var file bytes.Buffer
	if size > 0 {
		if err := png.Encode(&file, pixels); err != nil {
			return nil, err
		}
	}
	if size == 0 || file.Len() > size {
		onWhite := image.NewRGBA(pixels.Rect)
		draw.Draw(onWhite, pixels.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(onWhite, pixels.Rect, pixels, pixels.Rect.Min, draw.Over)
		file.Reset()
		if err := jpeg.Encode(&file, onWhite, &jpeg.Options{Quality: 88}); err != nil {
			return nil, err
		}
	}
	return Read(file.Bytes())
}

// shrink halves at most in one step, so that every pixel counts, at a fraction of the cost of a wide filter.
func shrink(pixels image.Image, side int) *image.RGBA {
	from := pixels.Bounds()
	longest := max(from.Dx(), from.Dy())
	side = min(side, longest)
	if longest > 2*side {
		return shrink(shrink(pixels, (longest+1)/2), side)
	}
	small := image.NewRGBA(image.Rect(0, 0, max(1, from.Dx()*side/longest), max(1, from.Dy()*side/longest)))
	draw.ApproxBiLinear.Scale(small, small.Rect, pixels, from, draw.Src, nil)
	return small
}

// Fit gives its size in points at 96 pixels an inch, or as large as fits a box.
func (p *Picture) Fit(width, height float64) (float64, float64) {
	const pointsPerPixel = 0.75
	scale := min(pointsPerPixel, width/float64(p.Width), height/float64(p.Height))
	return float64(p.Width) * scale, float64(p.Height) * scale
}
