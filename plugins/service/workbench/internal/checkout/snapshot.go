package checkout

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// snapshot gives HEAD, or a commit on top of it that has the files as they are. What is staged and has changed since is a commit between the two.
func (s *shadow) snapshot(ctx context.Context) (tip, error) {
	head, base, err := s.head(ctx)
	if err == nil && head != "" {
		_, err = s.own.Lstat("index")
	}
	if err != nil {
		return tip{}, fmt.Errorf(".git is damaged: %w", err)
	}
	staged, files, err := s.trees(ctx)
	if err != nil {
		return tip{}, err
	}
	if err := s.checkUnfiltered(ctx, cmp.Or(staged, base), files); err != nil {
		return tip{}, err
	}
	top := tip{head, fmt.Sprintf("%.7s", cmp.Or(head, "unborn")), "the commits of HEAD"}
	commit := func(tree, message string) (err error) {
		args := []string{"commit-tree", tree, "-m", message}
		if top.commit != "" {
			args = append(args, "-p", top.commit)
		}
		top.commit, err = s.run(ctx, "", args...)
		top.what, base = "uncommitted work", tree
		return err
	}
	if staged != "" && staged != base && staged != files {
		err = commit(staged, "WIP: what was staged")
	}
	if err == nil && files != base {
		err = commit(files, "WIP: uncommitted work")
	}
	return top, err
}

// head gives HEAD's commit and tree. On a branch that has no commit yet, there is only the empty tree.
func (s *shadow) head(ctx context.Context) (commit, tree string, err error) {
	if commit, _ = s.run(ctx, "", "rev-parse", "--quiet", "--verify", "HEAD"); commit != "" {
		tree, err = s.run(ctx, "", "rev-parse", "--verify", commit+"^{tree}")
	} else if _, err = s.run(ctx, "", "symbolic-ref", "HEAD"); err == nil {
		tree, err = s.run(ctx, "", "mktree")
	}
	return commit, tree, err
}

// readIndex gives the files that git was told not to look at, each with a NUL after it, and says whether a merge has left conflicts.
func (s *shadow) readIndex(ctx context.Context) (hidden string, conflicts bool, err error) {
	entries, err := s.run(ctx, "", "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return "", false, fmt.Errorf(".git is damaged: %w", err)
	}
	var names strings.Builder
	for entry := range strings.FieldsFuncSeq(entries, func(r rune) bool { return r == 0 }) {
		switch about, name, _ := strings.Cut(entry, "\t"); {
		case !filepath.IsLocal(name):
			return "", false, fmt.Errorf(".git is damaged: the index has %q", name)
		case strings.HasPrefix(about[2:], "160000"):
			if files, _ := os.ReadDir(filepath.Join(s.dir, name)); len(files) > 0 {
				return "", false, fmt.Errorf("the submodule %s has files, which can't be saved to this repository", name)
			}
		case !strings.HasSuffix(about, " 0"):
			conflicts = true
		case about[0] != 'H':
			if _, err := os.Lstat(filepath.Join(s.dir, name)); err == nil { // A sparse checkout's is missing, and not deleted.
				names.WriteString(name + "\x00")
			}
		}
	}
	return names.String(), conflicts, nil
}

// trees gives the index's tree, unless it has conflicts, and that of the files.
func (s *shadow) trees(ctx context.Context) (staged, files string, err error) {
	hidden, conflicts, err := s.readIndex(ctx)
	if err != nil {
		return "", "", err
	}
	if !conflicts {
		if staged, err = s.run(ctx, "", "write-tree"); err != nil {
			return "", "", fmt.Errorf(".git is damaged: %w", err)
		}
	}
	for _, look := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if hidden == "" {
			break
		}
		if _, err := s.run(ctx, hidden, "update-index", look, "-z", "--stdin"); err != nil {
			return "", "", err
		}
	}
	if _, err := s.run(ctx, "", "add", "--all"); err != nil {
		return "", "", err
	}
	files, err = s.run(ctx, "", "write-tree")
	return staged, files, err
}

// checkUnfiltered refuses a changed file that is meant to pass a filter. None is run here, and one such as git-crypt keeps a secret.
func (s *shadow) checkUnfiltered(ctx context.Context, before, after string) error {
	changed, err := s.run(ctx, "", "diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", before, after)
	if err != nil || changed == "" {
		return err
	}
	answers, err := s.run(ctx, changed, "check-attr", "-z", "--stdin", "filter")
	for fields := strings.Split(answers, "\x00"); len(fields) > 2; fields = fields[3:] {
		if name, filter := fields[0], fields[2]; filter != "unspecified" && filter != "unset" {
			return fmt.Errorf("%s has changed, and needs the filter %q, which isn't run outside the project; commit it yourself", name, filter)
		}
	}
	return err
}
