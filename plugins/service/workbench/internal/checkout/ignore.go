package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	maxLinks   = 40
	maxConfigs = 100
)

// View is the files as a project's sessions name them.
type View struct {
	Root, Home string
	// Mounts has a folder of this machine for each of theirs. Nothing outside these is read.
	Mounts map[string]string
}

func (v View) open(name string) (root *os.Root, below string, err error) {
	for theirs, ours := range v.Mounts {
		if below, _ := filepath.Rel(theirs, name); filepath.IsLocal(below) {
			root, err := os.OpenRoot(ours)
			return root, below, err
		}
	}
	return nil, "", fmt.Errorf("%s is outside the home and the project", name)
}

// target is empty for what is no link.
func (v View) target(name string) string {
	root, below, err := v.open(name)
	if err != nil {
		return ""
	}
	defer root.Close()
	target, _ := root.Readlink(below)
	return target
}

// resolve follows links as a session would, to which an absolute one means something else than here.
func (v View) resolve(name string) (string, error) {
	at, rest := "/", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		target := v.target(next)
		if rest = rest[1:]; target == "" {
			at = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s: %w", name, syscall.ELOOP)
		} else if path.IsAbs(target) {
			at = "/"
		}
		rest = slices.Concat(strings.Split(target, "/"), rest)
	}
	return at, nil
}

// copy says whether the file is there. As for git, one that isn't is harmless.
func (v View) copy(name, to string) (found bool, err error) {
	if name, err = v.resolve(name); err != nil || name == os.DevNull {
		return false, err
	}
	root, below, err := v.open(name)
	if err == nil {
		defer root.Close()
		err = copyFile(root, below, to)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	return err == nil, err
}

// expand makes absolute a path that git's config has.
func (v View) expand(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return v.Home + "/" + rest
	} else if path.IsAbs(name) {
		return name
	}
	return dir + "/" + name
}

// excludes is a search for core.excludesFile. Git only parses copies, and follows no include itself.
type excludes struct {
	*shadow
	view    View
	file    string
	configs int
	// doubt says that the file was named under a condition, which only the user's own git can decide.
	doubt bool
}

// copyIgnores gives the shadow the user's own list of ignored files. Without it their secrets would be pushed.
func (s *shadow) copyIgnores(ctx context.Context, view View, folder string) error {
	dir := path.Join(view.Root, folder)
	e := excludes{shadow: s, view: view, file: "~/.config/git/ignore"}
	for _, config := range []string{"~/.config/git/config", "~/.gitconfig", ".git/config"} {
		if err := e.read(ctx, view.expand(dir, config), false); err != nil {
			return err
		}
	}
	if e.doubt {
		return errors.New("core.excludesFile is set under includeIf; set it in the checkout's own config")
	} else if e.file == "" {
		return nil
	}
	_, err := view.copy(view.expand(dir, e.file), filepath.Join(s.scratch, "xdg/git/ignore"))
	return err
}

func (e *excludes) read(ctx context.Context, config string, conditional bool) error {
	if e.configs++; e.configs > maxConfigs {
		return fmt.Errorf("git's config includes more than %d files", maxConfigs)
	}
	copied := filepath.Join(e.scratch, "their-config")
	if found, err := e.view.copy(config, copied); !found {
		return err
	}
	entries, err := e.run(ctx, "", "config", "--file", copied, "--no-includes", "--null", "--list")
	if err != nil {
		return fmt.Errorf("%s: %w", config, err)
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		if key == "core.excludesfile" {
			e.file, e.doubt = value, conditional
		} else if maybe := strings.HasPrefix(key, "includeif.") && strings.HasSuffix(key, ".path"); maybe || key == "include.path" {
			if err := e.read(ctx, e.view.expand(path.Dir(config), value), conditional || maybe); err != nil {
				return err
			}
		}
	}
	return nil
}
