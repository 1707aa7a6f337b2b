package vault

import (
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

func TestEnvelopes(t *testing.T) {
	ctx := t.Context()
	db, err := store.Open(ctx, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	with := func(key string) *Vault {
		v, err := New(db, slog.New(slog.DiscardHandler), key)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	generated, inHex, inBase64 := with(""), with(strings.Repeat("00", 32)), with(strings.Repeat("A", 43)+"=\n")
	old, _ := generated.Seal(ctx, "a", []byte("secret"))
	sealed, _ := inHex.Seal(ctx, "a", []byte("secret"))
	var e envelope
	if again, _ := inHex.Seal(ctx, "a", []byte("secret")); json.Unmarshal([]byte(sealed), &e) != nil || len(e.IV) != 12 || len(e.Tag) != 16 || again == sealed {
		t.Fatalf("the envelopes are %s and %s", sealed, again)
	}
	for _, sealed := range []string{old, sealed} {
		if secret, err := inBase64.Open(ctx, "a", sealed); string(secret) != "secret" {
			t.Errorf("%s holds %q: %v", sealed, secret, err)
		}
	}
	e.Data[0]++
	changed, _ := json.Marshal(e)
	for _, c := range []struct {
		vault           *Vault
		purpose, sealed string
	}{{generated, "a", sealed}, {inHex, "b", sealed}, {inHex, "a", string(changed)}, {inHex, "a", `{"v":1}`}} {
		if _, err := c.vault.Open(ctx, c.purpose, c.sealed); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%s for %s: %v", c.sealed, c.purpose, err)
		}
	}
	if _, err := New(db, nil, "hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a short key: %v", err)
	}
}
