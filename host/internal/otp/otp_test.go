package otp

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
)

// RFC 6238 appendix B gives these codes for its secret, in the two steps around Unix time 1111111110.
const (
	rfcSecret          = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
	earlier, following = "081804", "050471"
)

// home makes a new Verifier for each check, as each process has.
type home struct {
	*testing.T
	config  *config.Config
	journal *journal.Journal
	now     time.Time
}

func newHome(t *testing.T, method string) *home {
	h := &home{T: t, config: &config.Config{Location: config.Location{Home: t.TempDir()}}, now: time.Unix(1111111111, 0)}
	h.config.Security.OTP = config.OTP{Enabled: true, Method: method, TokenTTLSecs: 30, CacheValidSecs: 300}
	h.journal = journal.New(filepath.Join(h.config.Home, "journal.db"))
	t.Cleanup(func() { _ = h.journal.Close() })
	if _, err := config.CreateFile(h.verifier().secretFile, []byte(rfcSecret)); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h *home) verifier() *Verifier {
	v := New(h.config, h.journal)
	v.now = func() time.Time { return h.now }
	return v
}

func (h *home) check(code, refusal string) {
	h.Helper()
	if err := h.verifier().Check(code); (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
		h.Errorf("code %s gave %v, want %q", code, err, refusal)
	}
}

func TestEachCodeWorksOnce(t *testing.T) {
	h := newHome(t, TOTP)
	h.check(earlier, "")
	h.check(earlier, "used already")
	h.check(following, "")
	h.check(following, "used already")
}

func TestDriftIsOneStep(t *testing.T) {
	h := newHome(t, TOTP)
	h.now = h.now.Add(30 * time.Second)
	h.check(earlier, "wrong")
	h.check(following, "")
}

func TestTheStepIsTheOwners(t *testing.T) {
	h := newHome(t, TOTP)
	h.config.Security.OTP.TokenTTLSecs = 60
	h.check(following, "wrong")
	h.now = time.Unix(2*h.now.Unix(), 0)
	h.check(following, "")
}

func TestGuessesAreLimited(t *testing.T) {
	h := newHome(t, TOTP)
	for range maxGuesses {
		h.check("000000", "wrong, has expired")
	}
	h.check(following, "try again in 5m0s")
	h.now = h.now.Add(firstLockout)
	h.check("000000", "wrong, has expired")
	h.check("000000", "try again in 10m0s")
}

func TestPairingCodes(t *testing.T) {
	h := newHome(t, Pairing)
	issue := func() string {
		code, err := h.verifier().Issue()
		if err != nil {
			t.Fatal(err)
		}
		return code
	}
	h.check(following, "wrong")
	code := issue()
	h.check(code, "")
	h.check(code, "used already")
	code = issue()
	h.now = h.now.Add(PairingLife)
	h.check(code, "expired")
}

func TestGateClosesAfterTheCacheTime(t *testing.T) {
	h := newHome(t, TOTP)
	h.config.Security.OTP.CacheValidSecs = 900
	for age, want := range map[time.Duration]bool{800 * time.Second: true, 901 * time.Second: false} {
		h.now = time.Now().Add(-age)
		if err := h.journal.Update(func(tx *journal.Tx) error { return h.verifier().Remember(tx, "owner") }); err != nil {
			t.Fatal(err)
		}
		owner, _ := h.verifier().Remembers("owner")
		if other, _ := h.verifier().Remembers("chat:1"); owner != want || other {
			t.Errorf("after %s the gate is open to the owner: %t, and to another: %t", age, owner, other)
		}
	}
}
