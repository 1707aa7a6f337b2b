package main

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
	"github.com/reef/reef/sdk/kv"
)

func TestWritesToAUserInTheirProtocol(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{})
	f := start(t, relay)
	testkit.Must(t, f.send(&reefv1.Address{User: npub(f.ann.public)}, "to someone new"))
	testkit.Must(t, f.send(f.chat(wrapped), "a reply"))
	f.restart()
	testkit.Must(t, f.send(&reefv1.Address{User: f.ann.public}, "a reminder"))
	testkit.Must(t, f.send(f.chat(legacy), "another reply"))
	f.expectShown(relay, "nip04 to someone new", "nip17 a reply", "nip17 a reminder", "nip04 another reply")
	failtest.Is(t, f.send(&reefv1.Address{User: "ann"}, "lost"), chatapi.NotFound, "npub")
}

func TestSendsAGiftWrapOnlyToTheInbox(t *testing.T) {
	t.Parallel()
	general, inbox := newStandIn(t, rules{}), newStandIn(t, rules{demandsAuth: true})
	f := start(t, general, inbox)
	forged := f.inbox(general.url)
	forged.CreatedAt += minute
	general.put(f.inbox(inbox.url + "/"))
	inbox.put(forged)
	testkit.Must(t, f.send(&reefv1.Address{User: f.ann.public}, "hello"))
	f.expectShown(general)
	f.expectShown(inbox, "nip17 hello")
}

// untouched is a server, with TLS, that the plugin must leave alone.
func untouched(t *testing.T) (host string) {
	var dialled atomic.Bool
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { dialled.Store(true) }
	server.StartTLS()
	t.Cleanup(func() {
		if server.Close(); dialled.Load() {
			t.Error("a private address was dialled")
		}
	})
	return hostOf(server.URL)
}

func TestAnInboxCantLeadToAPrivateAddress(t *testing.T) {
	t.Parallel()
	relay, host := newStandIn(t, rules{}), untouched(t)
	f := start(t, relay)
	relay.put(f.inbox("wss://"+host, "ws://"+host, "https://"+host, "%"))
	testkit.Must(t, f.send(f.chat(wrapped), "hello"))
	f.expectShown(relay, "nip17 hello")
}

func TestTheGuardHoldsWithAndWithoutAProxy(t *testing.T) {
	t.Parallel()
	host := untouched(t)
	for _, proxy := range []string{"", "http://" + untouched(t)} {
		service, err := chatapi.Proxy{HTTPProxy: proxy}.Service("Nostr")
		testkit.Must(t, err)
		_, err = guard(service, nil).Dial(t.Context(), "wss://"+host, nil)
		failtest.Is(t, err, chatapi.Unreachable, "private address")
		_, err = guard(service, nil).Dial(t.Context(), "ws://"+host, nil)
		failtest.Is(t, err, chatapi.Unreachable, "TLS")
	}
}

func TestReadsARefusalsPrefix(t *testing.T) {
	t.Parallel()
	relay, blocking := newStandIn(t, rules{}), newStandIn(t, rules{refusal: "blocked: no"})
	f := start(t, relay, blocking)
	for reason, kind := range map[string]reefv1.FailureKind{
		"rate-limited: slow down":  chatapi.RateLimited,
		"error: no database":       chatapi.Unreachable,
		"auth-required: sign in":   chatapi.Auth,
		"ERROR: auth-required: no": chatapi.Auth,
		"pow: 26 is less than 30":  chatapi.Refused,
		"just no":                  chatapi.Refused,
	} {
		relay.change(rules{refusal: reason})
		failtest.Is(t, f.send(f.chat(legacy), "refused"), kind, strings.TrimPrefix(reason, "ERROR: "))
	}
	relay.change(rules{down: true})
	failtest.Is(t, f.send(f.chat(legacy), "refused"), chatapi.Unreachable, "503")
	relay.change(rules{status: http.StatusBadGateway})
	failtest.Is(t, f.send(f.chat(legacy), "refused"), chatapi.Unreachable, "502")
	relay.change(rules{})
	testkit.Must(t, f.send(f.chat(legacy), "one is enough"))
	f.expectShown(relay, "nip04 one is enough")
}

func TestAnotherTrySendsTheSameEvent(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{mute: true})
	f := start(t, relay)
	message := &reefv1.Outbound{IdempotencyKey: "key", Address: f.chat(wrapped), Text: "once"}
	_, err := f.Deliver(t.Context(), message)
	failtest.Is(t, err, chatapi.Interrupted, "lost the connection")
	f.restart()
	relay.change(rules{down: true})
	_, err = f.Deliver(t.Context(), message)
	failtest.Is(t, err, chatapi.Unreachable, "503")
	relay.change(rules{})
	testkit.Must(t, f.send(f.chat(legacy), "in between"))
	_, err = f.Deliver(t.Context(), message)
	testkit.Must(t, err)
	f.expectShown(relay, "nip17 once", "nip04 in between")
}

func TestFallsBackOnItsOwnRelays(t *testing.T) {
	t.Parallel()
	general, inbox := newStandIn(t, rules{}), newStandIn(t, rules{status: http.StatusForbidden})
	f := start(t, general, inbox)
	general.put(f.inbox(inbox.url))
	testkit.Must(t, f.send(f.chat(wrapped), "refused there"))

	inbox.change(rules{status: 521})
	message := &reefv1.Outbound{IdempotencyKey: "key", Address: f.chat(wrapped), Text: "down there"}
	_, err := f.Deliver(t.Context(), message)
	failtest.Is(t, err, chatapi.Unreachable, "521")
	inbox.change(rules{})
	_, err = f.Deliver(t.Context(), message)
	testkit.Must(t, err)
	f.expectShown(general, "nip17 refused there", "nip17 down there")
	f.expectShown(inbox, "nip17 down there")
}

func TestADeadInboxBlocksAChatOnlyForAWhile(t *testing.T) {
	t.Parallel()
	general, inbox := newStandIn(t, rules{}), newStandIn(t, rules{down: true})
	b, ann := &bot{}, newKeys(t)
	b.settings = settings{PrivateKey: newKeys(t).secret, Relays: []string{general.url, inbox.url}}
	testkit.Must(t, b.start(t.Context(), sdk.Env{Log: hclog.NewNullLogger(), Store: kv.Open(t.TempDir()).Scope("nostr")}))
	_, err := b.peers.update(t.Context(), ann.public, func(p *peer) error {
		p.Inbox, p.LookedUp, p.DownSince = []string{inbox.url}, nostr.Now(), nostr.Now()-inboxPatience-1
		return nil
	})
	testkit.Must(t, err)
	_, err = b.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{User: ann.public}, Text: "hello"})
	if got := textsFor(ann, general.stored()); err != nil || len(got) != 1 {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOwnRelaysOpenNoOtherScheme(t *testing.T) {
	t.Parallel()
	host := untouched(t)
	_, err := guard(chatapi.Service{HTTP: chatapi.NewClient()}, []string{"wss://" + host}).Download(t.Context(), "http://"+host+"/file", 1)
	failtest.Is(t, err, chatapi.Unreachable, "TLS")
}

func TestTheLongestTextFitsARelay(t *testing.T) {
	t.Parallel()
	relay := newStandIn(t, rules{})
	f, text := start(t, relay), strings.Repeat("<", plugin().Terms.MaxLength)
	testkit.Must(t, f.send(f.chat(wrapped), text))
	f.expectShown(relay, "nip17 "+text)
}

func TestFetchesAndDecryptsAFile(t *testing.T) {
	t.Parallel()
	relay, front := newStandIn(t, rules{}), newStandIn(t, rules{})
	f, key, nonce := start(t, relay, front), []byte(strings.Repeat("k", 32)), []byte(strings.Repeat("n", 16))
	block, err := aes.NewCipher(key)
	testkit.Must(t, err)
	gcm, err := cipher.NewGCMWithNonceSize(block, len(nonce))
	testkit.Must(t, err)
	relay.locked(func() { relay.file = gcm.Seal(nil, nonce, []byte("a picture"), nil) })
	f.lastListened(hour, relay)
	testkit.Must(t, f.Connect())
	relay.put(f.wrapped(f.rumor(front.webURL+"/?redirect="+relay.webURL+"/file", func(e *nostr.Event) {
		e.Kind, e.Tags = kindFile, append(e.Tags, nostr.Tags{
			{"file-type", "image/png"},
			{"encryption-algorithm", "aes-gcm"},
			{"decryption-key", hex.EncodeToString(key)},
			{"decryption-nonce", hex.EncodeToString(nonce)},
		}...)
	}), 0, f.ann.sign))
	file, err := f.Fetch(t.Context(), f.Next().GetAttachments()[0])
	if testkit.Must(t, err); string(file.GetData()) != "a picture" || file.GetName() != "file.png" || file.GetMediaType() != "image/png" {
		t.Errorf("got %v", file)
	}
	for want, spoilt := range map[string]sealedFile{
		"can't be decrypted": {relay.webURL + "/file", key, nonce[1:]},
		"among the relays":   {front.webURL + "/?redirect=https://" + untouched(t), key, nonce},
		"private address":    {"https://" + untouched(t) + "/file", key, nonce},
	} {
		ref, err := json.Marshal(spoilt)
		testkit.Must(t, err)
		if _, err := f.Fetch(t.Context(), &reefv1.Attachment{Ref: string(ref)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
