package files

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const maxText = 2 << 20

// text is a file as an editor has it: without a BOM, and with line feeds alone. Version is a digest of the file itself.
type text struct {
	Text    string `json:"text"`
	Version string `json:"version"`
}

func versionOf(content string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(content))) }

func (f *folder) readText(name string, flag int) (string, error) {
	file, err := f.openRegular(name, flag, maxText)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxText+1))
	switch {
	case err != nil:
	case len(content) > maxText:
		err = tooLarge(name, maxText)
	case !utf8.Valid(content) || strings.ContainsRune(string(content), 0):
		err = bench.Refuse(http.StatusUnsupportedMediaType, "not_text", "%s isn't text in UTF-8", name)
	}
	return string(content), err
}

func serveText(c *bench.Call, in *folder, name string) error {
	content, err := in.readText(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	return c.Reply(text{plain(content), versionOf(content)})
}

func (f *Files) saveText(c *bench.Call, in *folder, name string) error {
	var edited text
	if err := c.Decode(&edited); err != nil {
		return err
	}
	resolved, err := in.resolve(name)
	if err != nil {
		return err
	}
	f.publishing.Lock()
	defer f.publishing.Unlock()
	old, err := in.readText(resolved, os.O_RDWR) // Renaming would get round a file that is read-only.
	if err != nil {
		return err
	}
	if versionOf(old) != edited.Version {
		refusal := bench.Refuse(http.StatusConflict, "stale", "%s has changed since you opened it", name)
		refusal.Detail = map[string]string{"version": versionOf(old)}
		return refusal
	}
	content := styledAs(old, edited.Text)
	if len(content) > maxText {
		return tooLarge(name, maxText)
	}
	draft, err := in.draft(resolved, strings.NewReader(content))
	if err != nil {
		return err
	}
	defer in.Remove(draft) //nolint:errcheck // It is gone if all went well.
	if err := in.Rename(draft, resolved); err != nil {
		return err
	}
	return c.Reply(map[string]string{"version": versionOf(content)})
}
