package runner

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/proto/system"
)

var (
	errStopped    = errors.New("the command was stopped")
	errNamespaces = errors.New("can't set up namespaces")
)

// killed is the exit code that a shell gives for SIGKILL.
const killed = 128 + int(syscall.SIGKILL)

// A job is all that the host tells a keeper.
type job struct {
	Argv, Env []string
	Dir       string
	// Temp is a folder that the keeper makes, fills with Files, and removes.
	Temp string
	// Files holds contents by name. A name that ends in a slash is a folder.
	Files map[string]string
	// Stdin names one of Files. Without it, the input is empty.
	Stdin string
	// View is what the command may do to each path. It is empty when nothing is confined.
	View view
	// Links maps other names of the paths in View to their real ones.
	Links map[string]string
	Grant *sandbox.Grant
	// Namespaces gives the command a machine of its own that holds only View; Offline, a network too.
	Namespaces, Offline bool
	// Nests leaves its own /proc writable.
	Nests bool
	// Remove is the command that removes a container after its client was killed.
	Remove []string
	// Serves says that the keeper was handed the command's stdin and stdout, and its own output takes only stderr.
	Serves bool

	pipes []*os.File
	// finish, if set, fills in the rest while the keeper starts.
	finish func()
	// froze is [Result.Froze], which the keeper needn't know.
	froze bool
}

func newJob(dir string) *job {
	parent := resolve(os.TempDir())
	if parent == "" {
		parent = resolve("/tmp")
	}
	// The name is short because the paths of Unix sockets in it are limited to about 100 bytes.
	temp := filepath.Join(parent, "reef-"+strings.ToLower(rand.Text()[:12]))
	return &job{Dir: dir, Temp: temp, Files: map[string]string{}, View: view{}, Links: map[string]string{}}
}

func (j *job) setenv(name, value string) { j.Env = append(j.Env, name+"="+value) }

// freeze makes those of paths that exist read-only, with any root inside them.
func (j *job) freeze(paths []string) {
	j.froze = len(paths) > 0
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		// A link can't be frozen, nor a file that can be changed under another name.
		if resolve(path) != path || !info.IsDir() && system.IdentityOf(path, info).Links > 1 {
			j.froze = false
		}
		for _, inner := range append(j.View.paths(), resolve(path)) {
			if Within(inner, path) && j.View.at(inner) == writable {
				j.View[inner] = readable
			}
		}
	}
}

// capture copies to w what is written to the file that it returns. The function waits for the rest.
func capture(w io.Writer) (*os.File, func(), error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer from.Close()
		_, _ = io.Copy(w, from)
		_, _ = io.Copy(io.Discard, from) // If w failed, the command still mustn't block.
	}()
	return to, func() {
		_ = to.Close()
		// Only a process that got away from its keeper can still hold the pipe.
		_ = from.SetReadDeadline(time.Now().Add(2 * time.Second))
		<-done
	}, nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func (j *job) writeFiles() error {
	for name, content := range j.Files {
		folder, _ := filepath.Split(name)
		if err := os.MkdirAll(filepath.Join(j.Temp, folder), 0o700); err != nil {
			return err
		}
		if strings.HasSuffix(name, "/") {
			continue
		}
		if err := os.WriteFile(filepath.Join(j.Temp, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// removeTree also removes read-only folders, such as those of Go modules.
func removeTree(parent *os.Root, name string) {
	if parent.RemoveAll(name) == nil {
		return
	}
	_ = fs.WalkDir(parent.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = parent.Chmod(path, 0o700)
		}
		return nil
	})
	_ = parent.RemoveAll(name)
}
