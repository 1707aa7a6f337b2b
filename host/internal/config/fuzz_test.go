package config

import (
	"slices"
	"testing"
	"unicode/utf8"
)

func FuzzPatch(f *testing.F) {
	f.Add("# c\n[a] # d\nx = 1\n\n[a.b]\ny = [\n  1,\n]\n", "a.b.y", "new")
	f.Add("a = { x = 1, b = { y = 2 } } # c\r\n[[list]]\r\nx = '''\n[a]'''", `a."v/1.5"`, "it's\n")
	f.Add("a.x = 1979-05-27T07:32:00Z", "top", "")
	f.Fuzz(func(t *testing.T, text, name, value string) {
		before, err := parseFile("f", []byte(text))
		k, badKey := parseKey(name)
		if err != nil || badKey != nil || !utf8.ValidString(value) {
			return
		}
		after, err := before.patched(k, value)
		if string(before.text) != text {
			t.Fatalf("the original became %q", before.text)
		} else if err != nil {
			return
		}
		if got, _ := k.in(after.values); got != value {
			t.Fatalf("%s is %v in %q", k, got, after.text)
		}
		if removed, err := after.patched(k, nil); err == nil {
			if got, found := k.in(removed.values); found {
				t.Fatalf("%s is still %v in %q", k, got, removed.text)
			}
		}
	})
}

func FuzzKey(f *testing.F) {
	f.Add(`cost.prices."vendor/gpt-4.1".'in put'`)
	f.Fuzz(func(t *testing.T, text string) {
		if k, err := parseKey(text); err == nil {
			if again, err := parseKey(k.String()); err != nil || !slices.Equal(again, k) {
				t.Fatalf("%q is written as %s, and read back as %q: %v", []string(k), k, []string(again), err)
			}
		}
	})
}

func FuzzSpan(f *testing.F) {
	f.Add("1d 2h30m")
	f.Add("90 minutes")
	f.Fuzz(func(t *testing.T, text string) {
		if span, err := ParseSpan(text); err == nil && span <= 0 {
			t.Fatalf("got %s", span)
		}
	})
}
