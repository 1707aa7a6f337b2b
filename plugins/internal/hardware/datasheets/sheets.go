// Package datasheets finds datasheets, and reads the names that they give to pins.
package datasheets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reef/reef/sdk"
)

const (
	maxEntries  = 10000
	maxTextSize = 32 << 20
	// generic is the name of a sheet that is for every board.
	generic = "generic"
)

// Sheet is a Markdown, text or PDF file.
type Sheet struct {
	Path sdk.Path
	// Name leads to it from its folder of datasheets.
	Name string
}

// IsPDF reports whether it is one.
func (s Sheet) IsPDF() bool { return strings.EqualFold(path.Ext(s.Name), ".pdf") }

// IsFor reports whether the sheet, or the folder that holds it, is named for one of some boards, or for all.
func (s Sheet) IsFor(boards ...string) bool {
	first, _, _ := strings.Cut(strings.TrimSuffix(s.Name, path.Ext(s.Name)), "/")
	return slices.ContainsFunc(append(slices.Clip(boards), generic), func(board string) bool { return strings.EqualFold(board, first) })
}

// Find lists the sheets in some folders, and below them.
func Find(folders []sdk.Path) (sheets []Sheet, err error) {
	for _, folder := range folders {
		found, err := findIn(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		sheets = append(sheets, found...)
	}
	return sheets, nil
}

func findIn(folder sdk.Path) (sheets []Sheet, err error) {
	dir, err := folder.OpenDir()
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	seen := 0
	err = fs.WalkDir(dir.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch seen++; {
		case err != nil:
			return err
		case seen > maxEntries:
			return fmt.Errorf("%s holds over %d files; give the datasheets a folder of their own", folder, maxEntries)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || !entry.Type().IsRegular() || !slices.Contains([]string{".md", ".markdown", ".txt", ".pdf"}, strings.ToLower(path.Ext(name))):
			return nil
		}
		file, err := folder.Join(name)
		sheets = append(sheets, Sheet{file, name})
		return err
	})
	return sheets, err
}

// Text reads a sheet that is no PDF.
func (s Sheet) Text() (string, error) {
	file, err := s.Path.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	} else if info.Size() > maxTextSize {
		return "", fmt.Errorf("%s is over %d MB", s.Name, maxTextSize>>20)
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	_, err = io.Copy(&text, transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	return text.String(), err
}
