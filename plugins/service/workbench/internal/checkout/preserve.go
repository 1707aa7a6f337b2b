package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// theirs is where the remote's refs are fetched to.
const theirs = "refs/remotes/theirs"

// Job is a checkout whose work is to be saved. Nothing may run in it meanwhile.
type Job struct {
	Remote Remote
	// Root is the project's, on this machine.
	Root string
	View View
	// Cloned has the commits that came with the clone. They are nobody's work, even once the remote has dropped them.
	Cloned string
	// Scratch is an empty folder that no user can reach.
	Scratch     string
	Name, Email string
}

// Saved is a new branch, and what it holds.
type Saved struct {
	Branch string `json:"branch"`
	What   string `json:"what"`
}

// tip is a commit that may be nowhere else. Its label is part of its branch's name.
type tip struct{ commit, label, what string }

// shadow is a repository that borrows the checkout's objects and files, and has copies of its refs and its index.
type shadow struct {
	*git
	own     *os.Root
	scratch string
}

// Preserve pushes all work that the remote lacks to new branches, and changes nothing in the checkout.
// Unless it succeeds, the checkout may hold the only copy of something.
func Preserve(ctx context.Context, job Job) ([]Saved, error) {
	ctx, cancel := limited(ctx, workTime)
	defer cancel()
	root, err := os.OpenRoot(job.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folder := Folder(job.Remote.URL)
	if found, err := inspect(root, folder); err != nil || !found {
		return nil, err
	}
	s := &shadow{git: newGit(job.Remote), scratch: job.Scratch}
	if s.own, err = root.OpenRoot(folder + "/.git"); err != nil {
		return nil, fmt.Errorf(".git is damaged: %w", err)
	}
	defer s.own.Close()
	if err := s.prepare(ctx, job, folder); err != nil {
		return nil, err
	}
	tips, err := s.tips(ctx)
	if err != nil {
		return nil, err
	}
	if tips, err = s.unpushed(ctx, tips, job.Cloned); err != nil || len(tips) == 0 {
		return nil, err
	}
	if large, _ := fs.ReadDir(s.own.FS(), "lfs/objects"); len(large) > 0 {
		return nil, errors.New("there is work to save, and its files in Git LFS can't be; commit and push it yourself")
	}
	return s.push(ctx, tips)
}

func (s *shadow) prepare(ctx context.Context, job Job, folder string) error {
	dir := filepath.Join(job.Root, folder)
	for _, name := range []string{"HEAD", "objects", "refs"} {
		if _, err := s.own.Lstat(name); err != nil {
			return fmt.Errorf(".git is damaged: %w", err)
		}
	}
	format, err := s.run(ctx, "", "config", "--file", filepath.Join(dir, ".git/config"), "--no-includes", "--default=sha1", "extensions.objectformat")
	if err != nil {
		return err
	}
	if _, err := s.run(ctx, "", "init", "--quiet", "--bare", "--template=", "--object-format="+format, s.scratch); err != nil {
		return err
	}
	if err := s.copyIgnores(ctx, job.View, folder); err != nil {
		return fmt.Errorf("it can't be told which files you ignore: %w", err)
	}
	s.dir, s.env = dir, append(s.env, "GIT_DIR="+s.scratch, "GIT_WORK_TREE="+dir, "XDG_CONFIG_HOME="+filepath.Join(s.scratch, "xdg"),
		"GIT_AUTHOR_NAME="+job.Name, "GIT_AUTHOR_EMAIL="+job.Email, "GIT_COMMITTER_NAME="+job.Name, "GIT_COMMITTER_EMAIL="+job.Email)
	return errors.Join(copyState(s.own, s.scratch),
		os.WriteFile(filepath.Join(s.scratch, "objects/info/alternates"), []byte(filepath.Join(dir, ".git/objects")+"\n"), 0o600))
}

// tips gives all that holds work: the files, HEAD, refs, stashes, and what a rebase or a merge has put aside.
func (s *shadow) tips(ctx context.Context) ([]tip, error) {
	refs, warnings, err := s.hear(ctx, "", "for-each-ref", "--format=%(objectname) %(refname)")
	if warnings != "" { // git only warns of a broken ref.
		return nil, fmt.Errorf(".git is damaged: %s", warnings)
	} else if err != nil {
		return nil, err
	}
	top, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	tips := []tip{top}
	for line := range strings.Lines(refs) {
		object, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(ref, "refs/remotes/") && !strings.HasPrefix(ref, "refs/prefetch/") && ref != "refs/stash" {
			name := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
			tips = append(tips, tip{object, name, "the commits of " + name})
		} else if ref == "refs/stash" {
			tips = append(tips, tip{object, "stash-0", "stash@{0}"})
		}
	}
	stashes, err := readIfAny(s.own, "logs/refs/stash")
	if err != nil {
		return nil, err
	}
	entries := regexp.MustCompile(`(?m)^[0-9a-f]+ ([0-9a-f]+) `).FindAllStringSubmatch(stashes, -1)
	for i, entry := range slices.Backward(entries) {
		age := len(entries) - 1 - i
		tips = append(tips, tip{entry[1], fmt.Sprint("stash-", age), fmt.Sprintf("stash@{%d}", age)})
	}
	for _, name := range []string{"MERGE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/orig-head", "rebase-merge/autostash", "rebase-apply/orig-head", "rebase-apply/autostash"} {
		content, err := readIfAny(s.own, name)
		if err != nil {
			return nil, err
		}
		for _, commit := range regexp.MustCompile(`[0-9a-f]{40,64}`).FindAllString(content, -1) {
			tips = append(tips, tip{commit, name, name + " of an unfinished merge or rebase"})
		}
	}
	return slices.DeleteFunc(tips, func(t tip) bool { return t.commit == "" }), nil
}

// unpushed asks the remote what it has, since the checkout's own idea of that may be stale or made up.
func (s *shadow) unpushed(ctx context.Context, tips []tip, cloned string) (lacking []tip, err error) {
	if _, err := s.run(ctx, "", "fetch", "--quiet", "--no-tags", "--prune", "--no-recurse-submodules", "--", s.remote.URL,
		"+refs/heads/*:"+theirs+"/heads/*", "+refs/tags/*:"+theirs+"/tags/*"); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	var objects, peeled, pushing strings.Builder
	for _, t := range tips {
		objects.WriteString(t.commit + "\n")
		peeled.WriteString(t.commit + "^{}\n")
	}
	known, err := s.run(ctx, peeled.String()+cloned, "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	commits := strings.Split(known, "\n")
	for _, commit := range commits[len(tips):] {
		if commit != "" && !strings.HasSuffix(commit, " missing") {
			objects.WriteString("^" + commit + "\n")
		}
	}
	work, err := s.notTheirs(ctx, objects.String())
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for i, commit := range commits[:len(tips)] {
		if work[commit] && !taken[commit] {
			taken[commit], lacking = true, append(lacking, tip{commit, tips[i].label, tips[i].what})
			pushing.WriteString(commit + "\n")
		}
	}
	if len(lacking) == 0 {
		return nil, nil
	}
	pushed, err := s.notTheirs(ctx, pushing.String())
	for commit := range pushed {
		if !work[commit] {
			return nil, errors.New("the work rests on history that the repository has dropped, and saving it would publish that again; rebase it, or push it yourself")
		}
	}
	return lacking, err
}

// notTheirs gives the commits of some revisions that the remote lacks. Any other ref below theirs is the checkout's own.
func (s *shadow) notTheirs(ctx context.Context, revisions string) (map[string]bool, error) {
	listed, err := s.run(ctx, revisions, "rev-list", "--stdin", "--not", "--glob="+theirs+"/heads", "--glob="+theirs+"/tags")
	commits := map[string]bool{}
	for commit := range strings.FieldsSeq(listed) {
		commits[commit] = true
	}
	return commits, err
}

// push only ever creates a branch: a lease on nothing fails if the name was taken meanwhile.
func (s *shadow) push(ctx context.Context, tips []tip) (saved []Saved, err error) {
	names, err := s.run(ctx, "", "for-each-ref", "--format=%(refname:lstrip=4)", theirs+"/heads/cc-web/wip")
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		taken[name] = true
	}
	var leases, refspecs []string
	unfit := regexp.MustCompile(`[^a-zA-Z0-9]+`)
	for _, t := range tips {
		stem := fmt.Sprintf("cc-web/wip/%s-%.60s", time.Now().UTC().Format(time.DateOnly), strings.Trim(unfit.ReplaceAllString(t.label, "-"), "-"))
		branch := stem
		for n := 1; taken[branch]; n++ {
			branch = fmt.Sprint(stem, "-", n)
		}
		taken[branch], saved = true, append(saved, Saved{branch, t.what})
		leases, refspecs = append(leases, "--force-with-lease=refs/heads/"+branch+":"), append(refspecs, t.commit+":refs/heads/"+branch)
	}
	if _, err := s.run(ctx, "", slices.Concat([]string{"push", "--quiet", "--recurse-submodules=no"}, leases, []string{"--", s.remote.URL}, refspecs)...); err != nil {
		return nil, err
	}
	return saved, nil
}
