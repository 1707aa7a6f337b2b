package web

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/skill/internal/webtest"
	"github.com/reef/reef/sdk"
)

func TestPartsFitAndAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringOfN(rapid.SampledFrom([]rune("aé世😀\n")), 1, 50, -1).Draw(t, "text"), 100)
		pager, call := &Pager{How: `action "more" and `}, &sdk.Call{MaxOutput: rapid.IntRange(512, 4000).Draw(t, "limit")}
		var joined strings.Builder
		for result, err := pager.First(call, text), error(nil); ; {
			part, cursor := webtest.Split(result)
			if joined.WriteString(part); err != nil || len(result) > call.MaxOutput || !utf8.ValidString(part) {
				t.Fatalf("%q, %v", result, err)
			}
			if cursor == "" {
				break
			}
			result, err = pager.Next(call, cursor)
		}
		if joined.String() != text {
			t.Fatal("the parts differ from the text")
		}
	})
}

func TestResultsAreKeptForTheirCallerAndNotForever(t *testing.T) {
	pager, ann := &Pager{}, &sdk.Call{MaxOutput: 512, Caller: "ann"}
	_, cursor := webtest.Split(pager.First(ann, strings.Repeat("a", 600)))
	if _, err := pager.Next(&sdk.Call{MaxOutput: 512, Caller: "bob"}, cursor); !errors.Is(err, ErrGone) {
		t.Errorf("for another caller: %v", err)
	}
	for i := range maxKept {
		pager.First(ann, fmt.Sprintf("%600d", i))
	}
	if _, err := pager.Next(ann, cursor); !errors.Is(err, ErrGone) || len(pager.kept) != maxKept {
		t.Errorf("%d are kept: %v", len(pager.kept), err)
	}
}

func TestATextThatIsCutWithinACharacterStaysUTF8(t *testing.T) {
	if got := string(decode([]byte(strings.Repeat(" ", 2000) + "é世")[:2004], "text/plain", true)); strings.TrimSpace(got) != "é" {
		t.Errorf("got %q", strings.TrimSpace(got))
	}
}

func TestJSONWithABadByteStaysUTF8(t *testing.T) {
	if got := string(decode([]byte(strings.Repeat(" ", 2000)+"Zoë 東京\xff"), "application/ld+json", false)); strings.TrimSpace(got) != "Zoë 東京\uFFFD" {
		t.Errorf("got %q", strings.TrimSpace(got))
	}
}
