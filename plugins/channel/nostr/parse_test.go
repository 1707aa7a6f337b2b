package main

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip19"
	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
)

func TestReadsKeysAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
	want := newKeys(t)
	nsec, err := nip19.EncodePrivateKey(want.secret)
	testkit.Must(t, err)
	for _, written := range []string{want.secret, strings.ToUpper(want.secret), " " + nsec + "\n", "nostr:" + nsec} {
		if got, err := parseKeys(written); got != want {
			t.Errorf("%q gives %v, %v", written, got, err)
		}
	}
	for _, written := range []string{npub(want.public), nsec[:len(nsec)-1], want.secret[2:], strings.Repeat("0", 64), strings.Repeat("f", 64)} {
		if _, err := parseKeys(written); err == nil || strings.Contains(err.Error(), written) {
			t.Errorf("%q gives %v, want an error that doesn't quote it", written, err)
		}
	}
}

func TestReadsRelaysAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
	for written, want := range map[string]string{
		"Relay.Example/\n": "wss://relay.example", "ws://relay.example:7777/Inbox/": "ws://relay.example:7777/Inbox",
		"https://relay.example": "", "wss://ann:secret@relay.example": "", "": "",
	} {
		if got, ok := relayURL(written); got != want || ok != (want != "") {
			t.Errorf("%q gives %q, want %q", written, got, want)
		}
	}
}

func TestAnyTextSurvivesBothProtocols(t *testing.T) {
	t.Parallel()
	ann, bob := newKeys(t), newKeys(t)
	rapid.Check(t, func(t *rapid.T) {
		text, p := rapid.String().Draw(t, "text"), rapid.SampledFrom([]protocol{legacy, wrapped}).Draw(t, "protocol")
		event, _ := ann.enclose(p, bob.public, text, nostr.Now())
		data, _ := json.Marshal([]any{"EVENT", "id", event})
		heard := parseFrame(data).event
		if got, err := bob.read(heard, 0); !authentic(heard) || got.GetText() != text {
			t.Fatalf("got %q, %v", got.GetText(), err)
		}
	})
}

func TestNoiseIsNoMessageOfAnothers(t *testing.T) {
	t.Parallel()
	ann, bob := newKeys(t), newKeys(t)
	noise := rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 130), base64.StdEncoding.EncodeToString)
	rapid.Check(t, func(t *rapid.T) {
		event := nostr.Event{
			Kind: rapid.SampledFrom([]int{kindLegacy, kindWrap}).Draw(t, "kind"), PubKey: ann.public, Tags: nostr.Tags{{"p", bob.public}},
			Content: noise.Draw(t, "body") + rapid.SampledFrom([]string{"", "?iv=", "?iv=?iv="}).Draw(t, "mark") + noise.Draw(t, "iv"),
		}
		if got, err := bob.read(&event, 0); err == nil && (event.Kind == kindWrap || got.GetSender() != ann.public) {
			t.Fatalf("got %v", got)
		}
	})
}

func TestAnEventFrameAlwaysHasAnEvent(t *testing.T) {
	t.Parallel()
	part := rapid.SampledFrom([]string{`"EVENT"`, `"OK"`, `"CLOSED"`, `"id"`, `null`, `true`, `7`, `{}`, `[]`, `{"tags":[null,[]]}`, `{"kind":"x"}`, `{`})
	rapid.Check(t, func(t *rapid.T) {
		text := "[" + strings.Join(rapid.SliceOfN(part, 0, 5).Draw(t, "parts"), ",") + "]"
		if f := parseFrame([]byte(text)); f.label == "EVENT" && (f.event == nil || authentic(f.event)) {
			t.Fatalf("%s gives %v", text, f)
		}
	})
}
