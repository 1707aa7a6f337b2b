package workspace

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/proto/system"
)

var (
	languages = []string{"en", "zh", "ru"}

	//go:embed templates
	templates embed.FS
)

// CheckLanguage refuses one that has no templates. "" stands for the configured one.
func CheckLanguage(language string) error {
	if language == "" || slices.Contains(languages, language) {
		return nil
	}
	return fmt.Errorf("there are no templates in %q; choose one of %s", language, strings.Join(languages, ", "))
}

// template is nil for a file that has none.
func template(language, name string) []byte {
	text, _ := templates.ReadFile(path.Join("templates", language, name))
	return text
}

// Seed creates the workspace, and each template that it lacks, apart from [Bootstrap].
func Seed(dir, language string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("can't create the workspace: %w", err)
	}
	for _, name := range Instructions {
		if name == Bootstrap {
			continue
		}
		if err := Create(dir, name, language); err != nil {
			return err
		}
	}
	return nil
}

// Create writes a file's template, if it has one and doesn't exist.
func Create(dir, name, language string) error {
	text := template(language, name)
	if text == nil {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// Prepare puts the templates that are still unedited into a language. It seeds
// only a workspace with no prompt file at all, so that one which the owner deleted stays deleted.
func Prepare(dir, language string) error {
	isNew := true
	for _, name := range Instructions {
		info, err := os.Lstat(filepath.Join(dir, name))
		if err != nil || name == Skills {
			continue
		}
		isNew = false
		if slices.ContainsFunc(languages, func(other string) bool { return other != language && isTemplate(dir, info, other) }) {
			// A workspace that can't be written still serves, in the language that it has.
			_ = system.WriteFile(filepath.Join(dir, name), template(language, name), info.Mode().Perm())
		}
	}
	if isNew {
		return Seed(dir, language)
	}
	return nil
}

// Unedited reports whether a file is its template, in any language.
func Unedited(dir, name string) bool {
	info, err := os.Lstat(filepath.Join(dir, name))
	return err == nil && info.Name() == name && slices.ContainsFunc(languages, func(language string) bool { return isTemplate(dir, info, language) })
}

// isTemplate reads a file only if its size gives cause to.
func isTemplate(dir string, info fs.FileInfo, language string) bool {
	text := template(language, info.Name())
	if text == nil || !info.Mode().IsRegular() || info.Size() != int64(len(text)) {
		return false
	}
	data, _ := readFile(filepath.Join(dir, info.Name()), info.Name())
	return slices.Equal(data, text)
}

// EndBootstrap deletes [Bootstrap] or, if someone has put their own words in it, renames it.
func EndBootstrap(dir string) error {
	file := filepath.Join(dir, Bootstrap)
	switch _, err := os.Lstat(file); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case Unedited(dir, Bootstrap):
		return os.Remove(file)
	}
	return os.Rename(file, file+time.Now().Format(".20060102-150405")+".done")
}
