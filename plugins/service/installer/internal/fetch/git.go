package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/installer/internal/archive"
	"github.com/reef/reef/plugins/service/installer/internal/console"
	"github.com/reef/reef/proto/system"
)

// verbatim outranks the repository's own attributes, so that no filter runs and files come out as committed.
const verbatim = "* -filter -text -ident -working-tree-encoding -export-subst -export-ignore\n"

// clone is a bare repository in the download's folder. Nothing is ever checked out of it.
type clone struct {
	*repository
	dir string
}

func (r *repository) fetch(d *job) error {
	c := clone{r, filepath.Join(d.temp, "git")}
	if err := c.create(d.ctx); err != nil {
		return err
	}
	branch, err := c.resolve(d.ctx)
	if err != nil {
		return err
	}
	if err := c.pull(d.ctx); err != nil {
		return err
	}
	d.Source = r.source(branch)
	if d.dir, err = d.newFolder(path.Base(cmp.Or(r.folder, strings.TrimSuffix(r.public, ".git")))); err != nil {
		return err
	}
	return c.export(d.ctx, d.dir)
}

func (c clone) create(ctx context.Context) error {
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("fetching a repository needs the git program; install it, or use an archive")
	}
	if err := os.MkdirAll(filepath.Join(c.dir, "info"), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(c.dir, "info", "attributes"), []byte(verbatim), 0o600); err != nil {
		return err
	}
	return c.run(ctx, io.Discard, "init", "--quiet", "--bare", "--template=")
}

// resolve splits a page into ref and folder. It returns the ref unless that is a tag, a commit or the default branch.
func (c clone) resolve(ctx context.Context) (branch string, err error) {
	if c.ref == "" && c.page == "" {
		return "", nil
	}
	var refs strings.Builder
	if err := c.run(ctx, &refs, "ls-remote", "--symref", "--", c.remote, "HEAD", "refs/heads/*", "refs/tags/*"); err != nil {
		return "", err
	}
	has := func(kind, name string) bool { return strings.Contains(refs.String(), "\trefs/"+kind+"/"+name+"\n") }
	if c.page != "" {
		c.ref = c.page
		for strings.Contains(c.ref, "/") && !has("heads", c.ref) && !has("tags", c.ref) {
			c.ref = path.Dir(c.ref)
		}
		c.folder = strings.TrimPrefix(c.page[len(c.ref):], "/")
		if !isRefName(c.ref) {
			return "", fmt.Errorf("%q is not the name of a branch, a tag or a commit", c.ref)
		}
	}
	isDefault := c.ref == "HEAD" || strings.Contains(refs.String(), "ref: refs/heads/"+c.ref+"\tHEAD\n")
	isCommit := len(c.ref) >= 40 && strings.Trim(c.ref, "0123456789abcdef") == ""
	if isDefault || isCommit || has("tags", c.ref) {
		return "", nil
	}
	return c.ref, nil
}

// pull fetches one commit, and watches its pack grow.
func (c clone) pull(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		done <- c.run(ctx, io.Discard, "fetch", "--quiet", "--keep", "--depth=1", "--no-tags", "--no-recurse-submodules",
			"--", c.remote, cmp.Or(c.ref, "HEAD"))
	}()
	// Until data comes there is no progress line, which would overwrite a question from ssh.
	var progress *console.Progress
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-tick:
		}
		size := c.packSize()
		if size > maxDownloadMiB<<20 {
			cancel()
			<-done
			return errTooLarge(c.public)
		}
		if size > 0 && progress == nil {
			progress = console.Begin("Fetching "+path.Base(c.public), 0)
			defer progress.End()
		}
		if progress != nil {
			progress.Set(size)
		}
	}
}

func (c clone) packSize() (size int64) {
	packs, _ := os.ReadDir(filepath.Join(c.dir, "objects", "pack"))
	for _, pack := range packs {
		if info, err := pack.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// export passes the files through the checks of an archive. Links are common in repositories, and are left out.
func (c clone) export(ctx context.Context, dest string) error {
	tree := "FETCH_HEAD:" + strings.TrimPrefix(path.Clean("/"+c.folder), "/")
	var kind strings.Builder
	if err := c.run(ctx, &kind, "cat-file", "-t", tree); err != nil || kind.String() != "tree\n" {
		return fmt.Errorf("%s has no folder %q at %s", c.public, c.folder, cmp.Or(c.ref, "its default branch"))
	}
	stream, writer := io.Pipe()
	done := make(chan error, 1)
	go func() {
		defer writer.Close()
		done <- c.run(ctx, writer, "archive", "--format=tar", tree)
	}()
	links, err := archive.UnpackTar(ctx, stream, c.packSize(), dest)
	_ = stream.Close()
	if gitErr := <-done; err == nil && gitErr != nil {
		return gitErr
	}
	if err != nil {
		return fmt.Errorf("%s is refused: %w", c.public, err)
	}
	if len(links) > 0 {
		fmt.Fprintln(os.Stderr, "Symbolic links were left out:", console.Brief(strings.Join(links, ", "), 200))
	}
	return nil
}

// run keeps the user's git config, which has their credential helpers and proxies.
func (c clone) run(ctx context.Context, stdout io.Writer, args ...string) error {
	options := []string{
		"--git-dir=" + c.dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "http.lowSpeedLimit=1", "-c", fmt.Sprint("http.lowSpeedTime=", patience.Seconds()),
	}
	allowed := "https:ssh:" + c.protocol // A user's insteadOf may turn one of the first two into the other.
	if c.protocol == "http" {
		options = append(options, "-c", "http.followRedirects=false") // It could lead off this machine.
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = append(os.Environ(), "GIT_ALLOW_PROTOCOL="+allowed, "GIT_TERMINAL_PROMPT=0")
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	cmd.WaitDelay = time.Second
	run := runGroup          // git's HTTP helper would outlive it.
	if c.protocol == "ssh" { // It needs the terminal, for its questions.
		run = (*exec.Cmd).Run
	}
	if err := run(cmd); err != nil {
		return fmt.Errorf("git can't fetch %s: %s", c.public, c.explain(cmp.Or(stderr.String(), err.Error())))
	}
	return nil
}

func (r *repository) explain(message string) string {
	for _, secret := range r.secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	if strings.Contains(message, "terminal prompts disabled") {
		return "it is private or doesn't exist; check the address, or set up a git credential helper"
	}
	return console.Brief(strings.ReplaceAll(message, "fatal: ", ""), 400)
}

func runGroup(cmd *exec.Cmd) error {
	release, err := system.StartGroup(cmd)
	if err != nil {
		return err
	}
	defer release()
	return cmd.Wait()
}
