package runtimes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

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
