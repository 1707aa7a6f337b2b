package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/sheets"
	"github.com/reef/reef/sdk"
)

type spreadsheetArguments struct {
	Path    sdk.Path        `json:"path"`
	Sheets  []sheets.Change `json:"sheets"`
	Replace bool            `json:"replace,omitempty" jsonschema:"Discard the file's present content"`
}

func (s *skill) writeSpreadsheet(ctx context.Context, _ *sdk.Call, args spreadsheetArguments) (string, error) {
	if len(args.Sheets) == 0 {
		return "", errors.New("sheets is empty")
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	file, err := open(args.Path)
	if err == nil {
		defer file.Close()
	}
	verb := "Changed"
	if errors.Is(err, fs.ErrNotExist) || err == nil && (args.Replace || file.Size() == 0) {
		verb = "Wrote"
		file, err = blankWorkbook(args)
	}
	if err != nil {
		return "", err
	}
	p, main, kind, err := file.office(ctx)
	if file.isPDF() || err == nil && kind != "workbook" {
		err = errors.New("it isn't a workbook")
	}
	if err != nil {
		return "", named(args.Path, err)
	}
	data, ranges, err := sheets.Open(p, main).Edit(args.Sheets)
	if err != nil {
		return "", named(args.Path, err)
	}
	return fmt.Sprintf("%s %s: %s.", verb, args.Path, strings.Join(ranges, ", ")), args.Path.WriteFile(data)
}

func blankWorkbook(args spreadsheetArguments) (*source, error) {
	if !strings.EqualFold(path.Ext(args.Path.String()), ".xlsx") {
		return nil, fmt.Errorf("%s must end in .xlsx", args.Path)
	}
	data, err := sheets.Blank(args.Sheets[0].Name)
	return &source{SectionReader: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), head: data}, err
}
