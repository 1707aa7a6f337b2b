package archive

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

func newSession(t *testing.T) bench.Session {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	return bench.Session{ID: "s1", Owner: 987654321, Root: root}
}

func writeLog(s bench.Session) error {
	folder, err := Open(s, bench.Records)
	if err != nil {
		return err
	}
	defer folder.Close()
	file, err := folder.Open("history.log", os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.WriteString("output")
	return errors.Join(err, file.Close())
}

func TestAllIsPrivateAndAGitignoreKeepsItsBytes(t *testing.T) {
	s := newSession(t)
	top := filepath.Join(s.Root, Name)
	ignore := filepath.Join(top, ".gitignore")
	testkit.Must(t, writeLog(s))
	if text, _ := os.ReadFile(ignore); string(text) != "*\n" {
		t.Errorf("the .gitignore is %q", text)
	}
	testkit.Must(t, os.WriteFile(ignore, []byte("mine"), 0o600), os.Chmod(ignore, 0o644), os.Chmod(top, 0o755), writeLog(s))
	if text, _ := os.ReadFile(ignore); string(text) != "mine" {
		t.Errorf("the .gitignore became %q", text)
	}
	testkit.Must(t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if want := map[bool]fs.FileMode{true: 0o700, false: 0o600}[info.IsDir()]; info.Mode().Perm() != want || strings.Contains(path[len(top):], "987654321") {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestNothingThatWasPlantedIsUsed(t *testing.T) {
	own := filepath.Join(Name, "sessions", ownerKey(987654321))
	folders, files := []string{Name, Name + "/sessions", own, own + "/s1"}, []string{Name + "/.gitignore", own + "/s1/history.log"}
	for kind, test := range map[string]struct {
		at    []string
		plant func(outside, path string) error
	}{
		"a link to a folder": {folders, os.Symlink},
		"a file":             {folders, func(_, path string) error { return os.WriteFile(path, nil, 0o600) }},
		"a link to a file":   {files, func(outside, path string) error { return os.Symlink(outside+"/s1", path) }},
		"a link to nothing":  {append(files, folders...), func(outside, path string) error { return os.Symlink(outside+"/new", path) }},
		"a hard link":        {files, func(outside, path string) error { return os.Link(outside+"/s1", path) }},
		"a folder":           {files, func(_, path string) error { return os.Mkdir(path, 0o700) }},
		"a pipe":             {append(files, folders...), func(_, path string) error { return syscall.Mkfifo(path, 0o600) }},
	} {
		for _, name := range test.at {
			t.Run(kind+" at "+filepath.Base(name), func(t *testing.T) {
				s, outside := newSession(t), t.TempDir()
				path := filepath.Join(s.Root, name)
				testkit.Must(t, os.WriteFile(outside+"/s1", []byte("kept"), 0o600), os.Chmod(outside+"/s1", 0o644), os.MkdirAll(filepath.Dir(path), 0o700), test.plant(outside, path))
				if err := writeLog(s); !errors.Is(err, ErrUnsafe) {
					t.Errorf("writing gave %v", err)
				}
				_ = Forget(s)
				entries, _ := os.ReadDir(outside)
				if info, err := os.Stat(outside + "/s1"); err != nil || info.Size() != 4 || info.Mode().Perm() != 0o644 || len(entries) != 1 {
					t.Errorf("outside is now %v, %v", entries, err)
				}
			})
		}
	}
}

func TestAnOpenFolderStaysItself(t *testing.T) {
	s := newSession(t)
	outside, top := t.TempDir(), filepath.Join(s.Root, Name)
	folder, err := Open(s, bench.Pasted)
	testkit.Must(t, err, os.Rename(top+"/pasted", top+"/moved"), os.Symlink(outside, top+"/pasted"))
	defer folder.Close()
	file, err := folder.Open("a", os.O_WRONLY|os.O_CREATE)
	testkit.Must(t, err, file.Close(), folder.Rename("a", "b"))
	_, err = os.Stat(top + "/moved/b")
	listed, _ := folder.List()
	if testkit.Must(t, err); len(listed) != 1 || listed[0].Name() != "b" || folder.Relative("b") != ".cc-web/pasted/b" {
		t.Errorf("it lists %v, as %s", listed, folder.Relative("b"))
	}
	for _, name := range []string{"../c", "..", "", outside + "/c"} {
		if _, err := folder.Open(name, os.O_CREATE); !errors.Is(err, ErrUnsafe) || !errors.Is(folder.Rename("b", name), ErrUnsafe) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}
