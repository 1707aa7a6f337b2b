package gateway

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
)

// paired holds the clients by the hashes of their tokens.
const paired journal.Facts[client] = "gateway client"

const (
	// idLength is how much of its token's hash is a client's id.
	idLength = 12
	// anonymous is the id of every program on this machine that is let in without a token.
	anonymous = "local"

	tokenHeader = "X-Reef-Token" //nolint:gosec // It is a header's name.
)

type client struct {
	Name, Address string
	PairedAt      int64
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Clients lists those that have a token, the oldest first.
func Clients(cfg *config.Config, j *journal.Journal) (clients []*reefv1.GatewayClient, err error) {
	for _, entry := range cfg.Gateway.Tokens() {
		clients = append(clients, &reefv1.GatewayClient{Id: config.TokenHash(entry)[:idLength], FromConfig: true})
	}
	err = j.View(func(tx *journal.Tx) error {
		all, err := paired.List(tx, "")
		for _, c := range all {
			clients = append(clients, &reefv1.GatewayClient{
				Id: c.Name[:idLength], Name: c.Value.Name, Address: c.Value.Address, PairedAt: float64(c.Value.PairedAt),
			})
		}
		return err
	})
	slices.SortStableFunc(clients, func(a, b *reefv1.GatewayClient) int { return cmp.Compare(a.GetPairedAt(), b.GetPairedAt()) })
	return clients, err
}

// Revoke makes a client's token worthless.
func Revoke(cfg *config.Config, j *journal.Journal, id string) error {
	if i := slices.IndexFunc(cfg.Gateway.Tokens(), func(entry string) bool { return config.TokenHash(entry)[:idLength] == id }); i == len(cfg.Gateway.PairedTokens) {
		return errors.New("that client's token is gateway.auth.token; run `host config unset gateway.auth.token`, or stop setting its variable")
	} else if i >= 0 {
		return fmt.Errorf("that client's token is entry %d of gateway.paired_tokens; remove it from %s", i+1, cfg.File())
	}
	found := false
	err := j.Update(func(tx *journal.Tx) error {
		matches, err := paired.List(tx, id)
		if found = len(id) == idLength && len(matches) > 0; !found {
			return err
		}
		return errors.Join(err, paired.Delete(tx, matches[0].Name))
	})
	if err == nil && !found {
		return fmt.Errorf("no client has the id %q; see `host gateway clients`", id)
	}
	return err
}

// bearer is the caller's token. A proxy may remove Authorization, or use it for itself, so the gateway's own header comes first.
func (c *call) bearer() string {
	return cmp.Or(strings.TrimSpace(c.r.Header.Get(tokenHeader)), c.authorization())
}

func (c *call) authorization() string {
	if scheme, token, _ := strings.Cut(c.r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// holder is the id of the client that has a token, or "".
func holder(cfg *config.Config, j *journal.Journal, token string) (id string, err error) {
	if token == "" {
		return "", nil
	}
	sum := config.HashOf(token)
	known := slices.ContainsFunc(cfg.Gateway.Tokens(), func(entry string) bool { return same(config.TokenHash(entry), sum) })
	if !known {
		err = j.View(func(tx *journal.Tx) (err error) {
			_, known, err = paired.Get(tx, sum)
			return err
		})
	}
	if !known || err != nil {
		return "", err
	}
	return sum[:idLength], nil
}

// identify gives the caller's id, or refuses them.
func (c *call) identify(token string) (id string, err error) {
	const fix = "run `host gateway get-paircode`, trade the code for a token at POST /pair, and send that as Authorization: Bearer TOKEN"
	switch id, err := holder(c.config, c.Journal, token); {
	case id != "" || err != nil:
		return id, err
	case !c.config.Gateway.RequirePairing && c.local():
		return anonymous, nil
	case c.config.Gateway.Auth.Mode == config.TrustedProxyMode:
		id, err := c.vouchedFor()
		if refused, ok := errors.AsType[*refusal](err); ok && token != "" {
			refused.message += ". The request's token is unknown or was revoked"
		}
		return id, err
	case token != "":
		return "", refuse(http.StatusUnauthorized, "the token is unknown or was revoked; "+fix)
	}
	return "", refuse(http.StatusUnauthorized, "this needs a token; "+fix)
}

// admit is identify for a request that causes work. The rate is the client's own, since a tunnel gives all callers one address.
func (c *call) admit(token string) (id string, err error) {
	if id, err = c.identify(token); err != nil {
		return "", err
	}
	return id, c.limitRate(c.config, id)
}
