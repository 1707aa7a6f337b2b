package main

import (
	"cmp"
	"testing"

	"pgregory.net/rapid"
)

func TestASessionsNameHoldsItsChatsKey(t *testing.T) {
	part := rapid.OneOf(rapid.SampledFrom([]string{"", usualChannel, usualUser, "copaw/a/b/c"}), rapid.StringMatching(`(copaw/)?[a/%2F 字]{0,8}`))
	rapid.Check(t, func(t *rapid.T) {
		key := chatKey{part.Draw(t, "channel"), part.Draw(t, "user"), part.Draw(t, "session")}
		want := chatKey{cmp.Or(key.channel, usualChannel), cmp.Or(key.user, usualUser), key.session}
		if got := keyOf(key.name()); got != want {
			t.Fatalf("%q gives %q", key.name(), got)
		}
	})
}
