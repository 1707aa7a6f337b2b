package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/system"
)

const (
	notesFolder = "memory"
	// absent is the version of a file that doesn't exist.
	absent = "absent"
)

// ErrEdited refuses to save over an edit that the saver hasn't seen.
var ErrEdited = errors.New("has changed since it was opened; open it again")

// saving makes checking a version and replacing the file one step.
var saving sync.Mutex

// Document is a file that the owner may edit from a client: a prompt file, or a daily note.
type Document struct {
	Name, Content, Version string
	// Modified is zero while it doesn't exist.
	Modified time.Time
}

func promptFiles() []string {
	return slices.DeleteFunc(Lasting(), func(name string) bool { return name == Skills })
}

// Documents names the prompt files, and then the notes, newest first.
func Documents(dir string) []string {
	notes, _ := fs.Glob(os.DirFS(dir), notesFolder+"/*.md") // The pattern is valid.
	slices.Reverse(notes)
	return append(promptFiles(), notes...)
}

// locate follows links only to where a tool could go, since the agent can make links.
func locate(rules *policy.Rules, dir, name string) (string, error) {
	isNote := path.Dir(name) == notesFolder && path.Clean(name) == name && path.Ext(name) == ".md"
	if !isNote && !slices.Contains(promptFiles(), name) {
		return "", fmt.Errorf("%q is no prompt file; the names are %s and %s/NAME.md", name, strings.Join(promptFiles(), ", "), notesFolder)
	}
	return resolveInRoots(rules, filepath.Join(dir, name), name)
}

// Open reads a document, which is empty if it doesn't exist.
func Open(rules *policy.Rules, dir, name string) (Document, error) {
	resolved, err := locate(rules, dir, name)
	if err != nil {
		return Document{}, err
	}
	info, err := os.Lstat(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Document{Name: name, Version: absent}, nil
	case err != nil:
		return Document{}, err
	case info.Size() > maxRead:
		return Document{}, tooLong(name)
	}
	data, err := readFile(resolved, name)
	return Document{Name: name, Content: Text(data), Version: fmt.Sprintf("%.8x", sha256.Sum256(data)), Modified: info.ModTime()}, err
}

// Save writes a document in one step, unless it has a version that is no longer the file's.
func Save(rules *policy.Rules, dir string, doc Document) error {
	if len(doc.Content) > maxRead {
		return tooLong(doc.Name)
	}
	saving.Lock()
	defer saving.Unlock()
	if now, err := Open(rules, dir, doc.Name); err != nil {
		return err
	} else if doc.Version != "" && doc.Version != now.Version {
		return fmt.Errorf("%s %w", doc.Name, ErrEdited)
	}
	resolved, err := locate(rules, dir, doc.Name)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(resolved), 0o700)
	}
	if err != nil {
		return err
	}
	old, _ := readFile(resolved, doc.Name) // There may be none.
	return system.WriteFile(resolved, []byte(savedLike(string(old), doc.Content)), 0o600)
}

// savedLike gives a text back the line ends and the BOM that [Text] took from its file.
func savedLike(old, text string) string {
	const bom = "\uFEFF"
	if strings.Contains(old, "\r\n") {
		text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	}
	if strings.HasPrefix(old, bom) {
		text = bom + strings.TrimPrefix(text, bom)
	}
	return text
}

func tooLong(name string) error {
	return fmt.Errorf("%s is larger than %d MiB, which is more than a prompt takes; edit it on the machine", name, maxRead>>20)
}
