package projects

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/checkout"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

const maxTokens = 100

// token is a user's for one host. It can be written, and never read.
type token struct {
	Host     string `json:"host"`
	Username string `json:"username"`
	Token    string `json:"token,omitempty"`
}

func tokenPurpose(owner int64, host string) string { return fmt.Sprintf("token %d %s", owner, host) }

// remote is a repository with its owner's token for exactly that host and port, if they have one.
func (ps *Projects) remote(ctx context.Context, owner bench.User, address string) (checkout.Remote, error) {
	remote := checkout.Remote{URL: address}
	u, err := url.Parse(address)
	if err == nil {
		err = ps.confine(ctx, owner, u.Host, &remote)
	}
	if err != nil || u.Scheme != "https" {
		return remote, err
	}
	var sealed string
	err = ps.DB.QueryRowContext(ctx, "SELECT username, token FROM git_tokens WHERE owner = ? AND host = ?", owner.ID, u.Host).Scan(&remote.Username, &sealed)
	if errors.Is(err, sql.ErrNoRows) {
		return remote, nil
	} else if err != nil {
		return remote, err
	}
	secret, err := ps.vault.Open(ctx, tokenPurpose(owner.ID, u.Host), sealed)
	remote.Token = string(secret)
	return remote, err
}

// confine keeps an account that has no shell on the server from what only the server can reach. The installer's token vouches for a host.
func (ps *Projects) confine(ctx context.Context, owner bench.User, host string, remote *checkout.Remote) error {
	all, err := ps.targets.All(ctx)
	if err != nil || len(all) == 0 {
		return err
	}
	installer, err := ps.installer(ctx)
	if err != nil || installer == owner.ID {
		return err
	}
	var vouched bool
	err = ps.DB.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM git_tokens WHERE owner = ? AND host = ?)", installer, host).Scan(&vouched)
	if err != nil || vouched {
		return err
	}
	return remote.Confine(ctx)
}

func (ps *Projects) serveTokens(c *bench.Call) error {
	all, err := store.Collect(c.Request.Context(), ps.DB, func(rows *sql.Rows, t *token) error { return rows.Scan(&t.Host, &t.Username) },
		"SELECT host, username FROM git_tokens WHERE owner = ? ORDER BY host", c.User.ID)
	if err != nil {
		return err
	}
	return c.Reply(all)
}

func (ps *Projects) serveSetToken(c *bench.Call) error {
	var t token
	if err := c.Decode(&t); err != nil {
		return err
	}
	ctx := c.Request.Context()
	u, err := checkout.ParseURL(t.Host)
	t.Token, t.Username = strings.TrimSpace(t.Token), cmp.Or(strings.TrimSpace(t.Username), "x-access-token")
	switch word := regexp.MustCompile(`^[!-~]+$`); {
	case err != nil || u.Scheme != "https":
		return invalid("a token is for a host that speaks https, such as github.com")
	case !word.MatchString(t.Token) || !word.MatchString(t.Username) || len(t.Token)+len(t.Username) > 4000:
		return invalid("a token and a user name are each one word of ASCII, and have at most 4000 characters together")
	}
	sealed, err := ps.vault.Seal(ctx, tokenPurpose(c.User.ID, u.Host), []byte(t.Token))
	if err != nil {
		return err
	}
	result, err := ps.DB.ExecContext(ctx, `INSERT OR REPLACE INTO git_tokens (owner, host, username, token) SELECT ?1, ?2, ?3, ?4
		WHERE (SELECT count(*) FROM git_tokens WHERE owner = ?1 AND host <> ?2) < ?5`, c.User.ID, u.Host, t.Username, sealed, maxTokens)
	if err != nil {
		return err
	} else if stored, _ := result.RowsAffected(); stored == 0 {
		return invalid("you can have tokens for at most %d hosts", maxTokens)
	}
	return c.Reply(token{Host: u.Host, Username: t.Username})
}

func (ps *Projects) serveDeleteToken(c *bench.Call) error {
	if _, err := ps.DB.ExecContext(c.Request.Context(), "DELETE FROM git_tokens WHERE owner = ? AND host = ?", c.User.ID, c.Request.PathValue("host")); err != nil {
		return err
	}
	return c.Reply(struct{}{})
}
