package main

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"path"
	"strings"

	"github.com/reef/reef/sdk"
)

// maxShown is what model services take, once it is in base64.
const maxShown = 3_700_000

// present shows the model a screenshot, and saves it if a file is named.
func present(call *sdk.Call, data []byte, file sdk.Path) (string, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return "", fmt.Errorf("the screenshot is no PNG or JPEG: %w", err)
	}
	text := fmt.Sprintf("A screenshot of %d×%d pixels", size.Width, size.Height)
	if name := file.String(); name != "" && name != "." { // A missing path arrives as the working folder.
		wanted := map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}[strings.ToLower(path.Ext(name))]
		if wanted == "" {
			return "", fmt.Errorf("%s must end in .png or .jpg", name)
		}
		saved := data
		if wanted != format {
			saved, err = convert(data, wanted, image.Rectangle{})
		}
		if err == nil {
			err = file.WriteFile(saved)
		}
		if err != nil {
			return "", err
		}
		text += ", saved as " + name
	}
	if len(data) > maxShown {
		format = "jpeg"
		if data, err = convert(data, format, image.Rectangle{}); err != nil {
			return "", err
		}
	}
	call.Show("image/"+format, data)
	return text + ".", nil
}

// convert encodes an image as png or jpeg: all of it, unless a region is given.
func convert(data []byte, format string, region image.Rectangle) ([]byte, error) {
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the screenshot is no PNG or JPEG: %w", err)
	}
	if !region.Empty() {
		if size := picture.Bounds(); !region.Overlaps(size) {
			return nil, fmt.Errorf("that region is off the screen, which has %d×%d pixels", size.Dx(), size.Dy())
		}
		picture = picture.(interface {
			SubImage(image.Rectangle) image.Image
		}).SubImage(region)
	}
	var encoded bytes.Buffer
	if format == "png" {
		err = png.Encode(&encoded, picture)
	} else {
		err = jpeg.Encode(&encoded, picture, nil)
	}
	return encoded.Bytes(), err
}
