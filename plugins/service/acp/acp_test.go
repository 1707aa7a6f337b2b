package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/reef/reef/proto/reefv1"
)

func TestThisMachineIsTrustedOnlyByName(t *testing.T) {
	for _, test := range []struct {
		entry, peer string
		own, want   bool
	}{
		{"10.0.0.0/8", "10.1.2.3:1", false, true},
		{"10.9.9.9/8", "[::ffff:10.1.2.3]:1", false, true},
		{"10.0.0.0/8", "11.1.2.3:1", false, false},
		{"10.0.0.0/8", "10.1.2.3:1", true, false},
		{" 10.1.2.3", "10.1.2.3:1", true, true},
		{"0.0.0.0/0", "127.0.0.1:1", true, false},
		{"127.0.0.1/1", "127.0.0.1:1", true, false},
		{"127.0.0.0/8", "127.0.0.2:1", true, true},
		{"::/0", "[::1]:1", true, false},
		{"::1", "[::1]:1", true, true},
		{"fe80::/10", "[fe80::1%eth0]:1", false, true},
		{"::/0", "no address", false, false},
	} {
		trusted := parsePeers([]string{test.entry})
		if got := trusted.include(addressOf(test.peer), test.own); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
	if !isOwn(netip.MustParseAddr("127.8.8.8")) || isOwn(netip.MustParseAddr("203.0.113.7")) {
		t.Error("this machine's addresses aren't told from others")
	}
}

func TestAPublicAddressNeedsLeave(t *testing.T) {
	for _, host := range []string{"0.0.0.0", "[::]", ""} {
		s := &server{settings: settings{Host: host}}
		if err := s.Run(t.Context(), func(string) { t.Fatalf("it listens on %q", host) }); !strings.Contains(fmt.Sprint(err), "acp.allow_public_bind") {
			t.Errorf("%q: %v", host, err)
		}
	}
}

func TestAMessageBecomesOneLineWithItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.OneOf(rapid.String().AsAny(), rapid.Int64().AsAny()).Draw(t, "id")
		method, text := rapid.SampledFrom([]string{"session/load", "session/prompt"}).Draw(t, "method"), rapid.String().Draw(t, "text")
		message, _ := json.MarshalIndent(object{"id": id, "method": method, "params": object{"sessionId": text}}, "", " ")
		line, problem := check(message)
		if problem != nil || bytes.ContainsRune(line, '\n') || !isRequest(line) ||
			gjson.GetBytes(line, "id").Raw != gjson.GetBytes(message, "id").Raw || gjson.GetBytes(line, "params.sessionId").Str != text {
			t.Fatalf("got %s, %v", line, problem)
		}
		if _, problem := check(message[:rapid.IntRange(0, len(message)-1).Draw(t, "cut")]); problem == nil || problem.Code != codeParse {
			t.Fatalf("a cut message got %v", problem)
		}
	})
}

func TestNoTextEscapesItsCodeBlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("```~~\n a"))).Draw(t, "text")
		block := fenced(text)
		end := strings.LastIndex(block, "\n")
		if openFence(block) != "" || openFence(block[:end]) != block[end+1:] {
			t.Fatalf("the block doesn't end at its last line:\n%s", block)
		}
	})
}

func TestPagesHoldEachSessionOnce(t *testing.T) {
	var all []*reefv1.Session
	for i := range 2*pageSize + 1 {
		all = append(all, &reefv1.Session{Name: fmt.Sprintf("a \"b\": %03d", i), Updated: time.Unix(int64(1e9-i/7), 0).Format(time.RFC3339)})
	}
	var req acp.ListSessionsRequest
	seen := 0
	for range 3 {
		// One more comes in before each page.
		now := append(slices.Clone(all), &reefv1.Session{Name: "new", Updated: time.Now().Format(time.RFC3339)})
		result, err := page(now, req)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range result.Sessions {
			if string(s.SessionId) == all[seen].GetName() {
				seen++
			} else if req.Cursor != nil || s.SessionId != "new" {
				t.Fatalf("got %q after %d", s.SessionId, seen)
			}
		}
		req.Cursor = result.NextCursor
	}
	if seen != len(all) || req.Cursor != nil {
		t.Errorf("saw %d of %d, and the last cursor is %v", seen, len(all), req.Cursor)
	}
	if _, err := page(all, acp.ListSessionsRequest{Cursor: new("other")}); err == nil {
		t.Error("a made-up cursor was taken")
	}
}
