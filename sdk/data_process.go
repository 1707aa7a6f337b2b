//go:build !wasm

package sdk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reef/reef/proto/stored"
)

// formatFile holds the [Plugin.DataFormat] of a private folder. A folder without one is in the first.
const formatFile = ".format"

// claimData refuses a folder that a later version of the plugin has used, and marks it so that an earlier one will.
func claimData(dir string, format int) error {
	if dir == "" {
		return nil
	}
	found, path := 1, filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	if err == nil {
		found, err = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s can't be read (%w); restore it from a backup", path, err)
	}
	if err := stored.Check(found, max(format, 1)); err != nil {
		return fmt.Errorf("its data in %s can't be used: %w and the plugin", dir, err)
	} else if found >= format {
		return nil
	}
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return replace(folder, formatFile, fmt.Appendln(nil, format))
}
