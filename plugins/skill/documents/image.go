package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/picture"
	"github.com/reef/reef/sdk"
)

// What a model is shown has sides of at most so many pixels, and about so many bytes.
const shownSide, shownSize = 1568, 1 << 20

type imageArguments struct {
	Path          sdk.Path `json:"path"`
	IncludeBase64 bool     `json:"include_base64,omitempty" jsonschema:"Also give a small file as a data URI"`
}

func describeImage(_ context.Context, call *sdk.Call, args imageArguments) (string, error) {
	p, err := readPicture(args.Path)
	if err != nil {
		return "", err
	}
	shown, err := p.Within(shownSide, shownSize)
	if err != nil {
		return "", named(args.Path, err)
	}
	call.Show("image/"+shown.Format, shown.Data)

	width, height := p.Width, p.Height
	if p.Orientation.Sideways() {
		width, height = height, width
	}
	text := fmt.Sprintf("File: %s\nFormat: %s\nSize: %d bytes\nDimensions: %d×%d\nOrientation: %s, %s",
		args.Path, strings.ToUpper(p.Format), len(p.Data), width, height, []string{"portrait", "square", "landscape"}[cmp.Compare(width, height)+1], p.Orientation)
	if shown.Width != width || shown.Height != height {
		text += fmt.Sprintf("\nShown at %d×%d", shown.Width, shown.Height)
	}
	if prefix := "\ndata:image/" + p.Format + ";base64,"; args.IncludeBase64 && len(text+prefix)+base64.StdEncoding.EncodedLen(len(p.Data)) <= call.MaxOutput {
		text += prefix + base64.StdEncoding.EncodeToString(p.Data)
	} else if args.IncludeBase64 {
		text += "\nAs base64, it is too long for a result."
	}
	return text, nil
}

func readPicture(at sdk.Path) (*picture.Picture, error) {
	file, err := open(at)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := file.readAll(picture.MaxSize)
	if err != nil {
		return nil, named(at, err)
	}
	p, err := picture.Read(data)
	return p, named(at, err)
}
