package runtimes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// settingsNames are where a project can give a runtime allow rules, hooks or servers. All count for each, since some read another's.
const settingsNames = ".agent .agents .claude .codex .cursor .gemini .grok .kimi .kimi-code .mcp.json .omp .pi .qwen"

// maxTrusted is how many of an account's answers are kept.
const maxTrusted = 1000

// checkTrust refuses a folder whose own settings the user hasn't agreed to. A runtime obeys them as it starts, whatever its mode.
func (r *Runtimes) checkTrust(ctx context.Context, user bench.User, place bench.Place, dir string) error {
	found, digest, err := settingsAround(place, dir)
	if err != nil || len(found) == 0 {
		return err
	}
	var trusted bool
	err = r.DB.QueryRowContext(ctx, "SELECT count(*) > 0 FROM trusted_settings WHERE owner = ? AND digest = ?", user.ID, digest).Scan(&trusted)
	if err != nil || trusted {
		return err
	}
	refusal := bench.Refuse(http.StatusConflict, "untrusted_settings",
		"the settings in %s are new or changed, and can let an agent run commands without asking; read them, and trust them as you start a session there in the workbench",
		strings.Join(found, ", "))
	refusal.Detail = map[string]any{"paths": found, "digest": digest}
	return refusal
}

// settingsAround finds those in a folder and above it. The ones in the home are the user's own.
func settingsAround(place bench.Place, dir string) (found []string, digest string, err error) {
	base, err := bench.BaseOnHost(place)
	if err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(base)
	if err != nil {
		return nil, "", err
	}
	defer root.Close()
	sum := sha256.New()
	for ; dir != ""; dir = parent(dir) {
		below, err := filepath.Rel(place.Base(), dir)
		if err != nil || !filepath.IsLocal(below) || dir == place.Home() {
			break
		}
		for name := range strings.FieldsSeq(settingsNames) {
			if _, err := root.Lstat(filepath.Join(below, name)); !errors.Is(err, fs.ErrNotExist) {
				found = append(found, filepath.Join(dir, name))
				stamp(sum, root, filepath.Join(below, name), true)
			}
		}
	}
	return found, hex.EncodeToString(sum.Sum(nil)), nil
}

func parent(dir string) string {
	if up := filepath.Dir(dir); up != dir {
		return up
	}
	return ""
}

// stamp writes what tells a file's versions apart. It goes one folder deep, since runtimes keep their work further down.
func stamp(to io.Writer, root *os.Root, name string, enter bool) {
	_, _ = fmt.Fprintf(to, "%q %q", root.Name(), name)
	info, err := root.Stat(name)
	if err != nil {
		info, err = root.Lstat(name) // A link may lead out.
	}
	switch {
	case err != nil:
	case !info.IsDir():
		_, _ = fmt.Fprintln(to, info.Size(), info.ModTime().UnixNano())
	case enter:
		entries, _ := fs.ReadDir(root.FS(), filepath.ToSlash(name)) // Nor can the runtime read what this can't.
		for _, entry := range entries {
			stamp(to, root, filepath.Join(name, entry.Name()), false)
		}
	}
}

// trust takes the digest of a refusal, so that the answer covers only what the user was asked about.
func (r *Runtimes) trust(c *bench.Call) error {
	var answer struct{ Digest string }
	if err := c.Decode(&answer); err != nil {
		return err
	} else if len(answer.Digest) != hex.EncodedLen(sha256.Size) {
		return bench.Refuse(http.StatusBadRequest, "validation", "send the digest that came with untrusted_settings")
	}
	_, err := r.DB.ExecContext(c.Request.Context(), `REPLACE INTO trusted_settings VALUES (?1, ?2);
		DELETE FROM trusted_settings WHERE rowid IN (SELECT rowid FROM trusted_settings WHERE owner = ?1 ORDER BY rowid DESC LIMIT -1 OFFSET ?3)`,
		c.User.ID, answer.Digest, maxTrusted)
	if err != nil {
		return err
	}
	return c.Reply(struct{}{})
}
