package gateway

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
)

const (
	// offers holds the one code that is good, under the empty name.
	offers   journal.Facts[offer] = "gateway code"
	codeLife                      = 10 * time.Minute

	// A code stands this many wrong guesses from one caller, and from all. So the odds of guessing it are 1 in 50,000.
	guessesEach  = 5
	guessesInAll = 20
)

// offer is a code with the wrong guesses at it, so that no restart forgives them and a new code does.
type offer struct {
	Hash    string
	Expires time.Time
	// Wrong has the guesser's network for each.
	Wrong []string
}

// NewCode makes a pairing code, which replaces any earlier one.
func NewCode(j *journal.Journal) (*reefv1.PairingCode, error) {
	n, err := rand.Int(rand.Reader, big.NewInt(1e6))
	if err != nil {
		return nil, err
	}
	code, expires := fmt.Sprintf("%06d", n), time.Now().Add(codeLife)
	err = j.Update(func(tx *journal.Tx) error {
		return offers.Put(tx, "", offer{Hash: config.HashOf(code), Expires: expires}, expires)
	})
	return &reefv1.PairingCode{Code: code, ExpiresAt: float64(expires.Unix())}, err
}

func (c *call) pair() error {
	if err := c.limit(c.config, "pair "+c.network(), c.config.Gateway.PairRateLimitPerMinute, "pair_rate_limit_per_minute"); err != nil {
		return err
	}
	code := strings.TrimSpace(c.r.Header.Get("X-Pairing-Code"))
	if code == "" {
		return refuse(http.StatusBadRequest, "send the code from `host gateway get-paircode` in the header X-Pairing-Code")
	}
	secret := make([]byte, 32)
	rand.Read(secret)
	token := "reef_" + hex.EncodeToString(secret)

	var refused *refusal
	if err := c.Journal.Update(func(tx *journal.Tx) (err error) {
		refused, err = c.redeem(tx, code, token)
		return err
	}); err != nil {
		return err
	}
	if refused != nil {
		return refused
	}
	id := config.HashOf(token)[:idLength]
	c.Log.Info("Paired a client with the gateway", "id", id, "address", c.address())
	c.reply(http.StatusOK, object{
		"paired": true, "persisted": true, "token": token, "id": id,
		"message": "Keep this token, as it is shown only once, and send it as Authorization: Bearer TOKEN.",
	})
	return nil
}

// redeem trades a code for a token. It is one transaction, so guesses that come together are still counted one by one.
func (c *call) redeem(tx *journal.Tx, code, token string) (*refusal, error) {
	const fix = "make a new one with `host gateway get-paircode`"
	wrong := refuse(http.StatusForbidden, "the code is wrong, used or expired; "+fix)
	switch o, found, err := offers.Get(tx, ""); {
	case !found || err != nil:
		return wrong, err
	case o.lockedFor(c.network()):
		return tooMany(time.Until(o.Expires), "the code has had too many wrong guesses; "+fix), nil
	case !same(o.Hash, config.HashOf(code)):
		c.Log.Warn("Someone gave the gateway a wrong pairing code", "address", c.address())
		o.Wrong = append(o.Wrong, c.network())
		return wrong, offers.Put(tx, "", o, o.Expires)
	}
	joined := client{Name: clip.Line(strings.ToValidUTF8(c.r.UserAgent(), "?"), 80), Address: c.address().String(), PairedAt: time.Now().Unix()}
	return nil, errors.Join(offers.Delete(tx, ""), paired.Put(tx, config.HashOf(token), joined, journal.Forever))
}

func (o offer) lockedFor(network string) bool {
	own := 0
	for _, guesser := range o.Wrong {
		if guesser == network {
			own++
		}
	}
	return own >= guessesEach || len(o.Wrong) >= guessesInAll
}
