package files

import (
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// ownFiles keeps git from running itself in submodules, which have configs of their own.
const ownFiles = "--ignore-submodules=dirty"

// change has the two letters of `git status --short`.
type change struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

func serveChanges(c *bench.Call, in *folder, _ string) error {
	ctx := c.Request.Context()
	r, err := openRepository(ctx, in.place, c.Session.Dir)
	if err != nil {
		return err
	}
	status, err := r.run(ctx, "status", "--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=all", ownFiles, "--", ".")
	if err != nil {
		return err
	}
	branch, changes := "", []change{}
	for record := range strings.SplitSeq(status, "\x00") {
		if heading, ok := strings.CutPrefix(record, "## "); ok {
			branch, _, _ = strings.Cut(strings.TrimPrefix(heading, "No commits yet on "), "...")
		} else if name, ok := strings.CutPrefix(record[min(len("XY "), len(record)):], r.prefix); ok && checkName(name) == nil {
			changes = append(changes, change{name, record[:2]})
		}
	}
	return c.Reply(map[string]any{"branch": branch, "changes": changes[:min(len(changes), maxEntries)], "truncated": len(changes) > maxEntries})
}

// serveDiff compares a file with the last commit, whether or not its changes are staged. One that git doesn't track has none.
func serveDiff(c *bench.Call, in *folder, name string) error {
	ctx := c.Request.Context()
	r, err := openRepository(ctx, in.place, c.Session.Dir)
	if err != nil {
		return err
	}
	base, err := r.run(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil { // There is no commit yet.
		if base, err = r.run(ctx, "hash-object", "-t", "tree", "/dev/null"); err != nil {
			return err
		}
	}
	diff, err := r.run(ctx, "diff-index", "--patch", "--relative", "--no-ext-diff", "--no-textconv", "--submodule=short", ownFiles, strings.TrimSpace(base), "--", name)
	if err != nil {
		return err
	}
	return c.Reply(map[string]string{"diff": diff})
}
