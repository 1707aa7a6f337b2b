package kv_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/sdk/kv"
)

func TestStoreActsLikeAMap(t *testing.T) {
	ctx, dir, model := t.Context(), t.TempDir(), map[string][]byte{}
	rapid.Check(t, func(t *rapid.T) {
		store := kv.Open(dir).Scope("../me") // Opened anew, so the model outlasts it.
		key := rapid.StringMatching("[aA./\n\x00ü]{1,2}").Draw(t, "key")
		var err error
		if rapid.Bool().Draw(t, "delete") {
			delete(model, key)
			err = store.Delete(ctx, key)
		} else {
			model[key] = rapid.SliceOf(rapid.Byte()).Draw(t, "value")
			err = store.Set(ctx, key, model[key])
		}
		value, found, _ := store.Get(ctx, key)
		keys, _ := store.Keys(ctx, "")
		if want, has := model[key]; err != nil || found != has || !bytes.Equal(value, want) || !slices.Equal(keys, slices.Sorted(maps.Keys(model))) {
			t.Fatalf("got %q, %v, %q, %v; want %q", value, found, keys, err, model)
		}
	})
}

func TestQuotas(t *testing.T) {
	ctx, dir, large := t.Context(), t.TempDir(), make([]byte, kv.MaxValue)
	check := func(err error, want string) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for i := range kv.MaxScope/kv.MaxValue - 1 {
		check(kv.Open(dir).Scope("a").Set(ctx, fmt.Sprint(i), large), "<nil>")
	}
	db := kv.Open(dir)
	check(db.Scope("a").Set(ctx, "more", large), "is full")
	check(db.Scope("a").Set(ctx, "0", large), "<nil>")
	check(db.Scope("b").Set(ctx, "more", large), "<nil>")
	check(db.Scope("a").Delete(ctx, "0"), "<nil>")
	check(db.Scope("a").Set(ctx, "more", large), "<nil>")
	check(db.Scope("b").Set(ctx, "k", append(large, 0)), "over the store's limit")
	check(db.Scope("b").Set(ctx, "", nil), "a key must have")
	check(kv.Open("").Scope("a").Set(ctx, "k", nil), "isn't granted")
}

func TestALaterFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "kv2"), 0o700); err != nil {
		t.Fatal(err)
	}
	store := kv.Open(dir).Scope("")
	_, _, reading := store.Get(t.Context(), "key")
	writing := store.Set(t.Context(), "key", nil)
	if left, _ := os.ReadDir(dir); !errors.Is(reading, stored.ErrNewer) || !errors.Is(writing, stored.ErrNewer) || len(left) != 1 {
		t.Errorf("reading gave %v and writing %v, and the folder holds %v", reading, writing, left)
	}
}
