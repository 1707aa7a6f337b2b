package gateway

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
)

// code is the header that carries a new code.
func (f *fixture) code() string {
	f.Helper()
	code, err := NewCode(f.journal)
	f.must(err)
	return "X-Pairing-Code: " + code.GetCode()
}

// pair gives the header of a new client.
func (f *fixture) pair() string {
	f.Helper()
	return fmt.Sprint("Authorization: Bearer ", f.expect(200, `"paired":true`, "POST /pair", "", f.code(), "User-Agent: tester").json["token"])
}

func TestPairsAndRevokes(t *testing.T) {
	f := newFixture(t, "paired_tokens = []")
	f.expect(200, `"paired":false`, "GET /health", "")
	f.expect(401, "get-paircode", "POST /webhook", hello)
	client := f.pair()
	f.expect(200, "re: hello", "POST /webhook", hello, client)

	secret := client[strings.LastIndex(client, "_")+1:]
	files, _ := filepath.Glob(filepath.Join(f.home, "*.*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), secret) {
			t.Errorf("%s holds the token", file)
		}
	}
	clients, err := Clients(f.config.Load(), f.journal)
	if err != nil || len(clients) != 1 || clients[0].GetName() != "tester" || clients[0].GetAddress() != "127.0.0.1" {
		t.Fatalf("the clients are %v, %v", clients, err)
	}
	for _, id := range []string{"", clients[0].GetId()[:3], "unknown"} {
		if Revoke(f.config.Load(), f.journal, id) == nil {
			t.Errorf("%q was revoked", id)
		}
	}
	f.must(Revoke(f.config.Load(), f.journal, clients[0].GetId()))
	f.expect(401, "revoked", "POST /webhook", hello, client)
}

func TestHonoursTheConfigsTokens(t *testing.T) {
	f := newFixture(t, fmt.Sprintf("paired_tokens = ['', '%s']", strings.ToUpper(config.HashOf(token))))
	f.expect(200, "", "POST /webhook", hello, "Authorization: bearer "+token)
	for _, wrong := range []string{"Bearer " + config.HashOf(token), "Bearer ", "Basic " + token} {
		f.expect(401, "", "POST /webhook", hello, "Authorization: "+wrong)
	}
	f.expect(401, "", "POST /webhook?token="+token, hello)
	if err := Revoke(f.config.Load(), f.journal, config.HashOf(token)[:idLength]); err == nil || !strings.Contains(err.Error(), "entry 2 of gateway.paired_tokens") {
		t.Errorf("got %v", err)
	}
}

func TestACodeWorksOnce(t *testing.T) {
	f := newFixture(t, "pair_rate_limit_per_minute = 0")
	var (
		code   = f.code()
		tokens atomic.Int32
		all    sync.WaitGroup
	)
	for range 8 {
		all.Go(func() {
			if f.call("POST /pair", "", code).json["token"] != nil {
				tokens.Add(1)
			}
		})
	}
	if all.Wait(); tokens.Load() != 1 {
		t.Errorf("one code gave %d tokens", tokens.Load())
	}
}

func TestACodeExpiresOrIsReplaced(t *testing.T) {
	f := newFixture(t, "")
	offerUntil := func(expires time.Time) {
		f.must(f.journal.Update(func(tx *journal.Tx) error { return offers.Put(tx, "", offer{Hash: config.HashOf("old")}, expires) }))
	}
	offerUntil(time.Now())
	f.expect(403, "expired", "POST /pair", "", "X-Pairing-Code: old")
	offerUntil(time.Now().Add(time.Hour))
	f.code()
	f.expect(403, "", "POST /pair", "", "X-Pairing-Code: old")
}

func TestLimitsGuesses(t *testing.T) {
	f := newFixture(t, "pair_rate_limit_per_minute = 0\ntrust_forwarded_headers = true")
	from := func(n int) string { return fmt.Sprint("X-Real-IP: 192.0.2.", n) }
	code := f.code()
	for range guessesEach {
		f.expect(403, "", "POST /pair", "", "X-Pairing-Code: wrong", from(1))
	}
	f.expect(429, "retry_after", "POST /pair", "", code, from(1))
	f.expect(200, "token", "POST /pair", "", code, from(2))

	code = f.code()
	for n := range guessesInAll {
		f.expect(403, "", "POST /pair", "", "X-Pairing-Code: wrong", from(n))
	}
	f.expect(429, "make a new one", "POST /pair", "", code, from(200))
	f.expect(200, "token", "POST /pair", "", f.code(), from(1))
}
