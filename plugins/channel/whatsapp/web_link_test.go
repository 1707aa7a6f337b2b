package main

import (
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.mau.fi/whatsmeow/proto/waCompanionReg"
	"go.mau.fi/whatsmeow/util/keys"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

// follow has the owner act on the first step, and returns the last one's text.
func follow(t *testing.T, c *conformance.Channel, act func(*reefv1.LinkStep)) (last string, err error) {
	steps, err := c.Link(t.Context(), &reefv1.Empty{})
	for err == nil {
		var step *reefv1.LinkStep
		if step, err = steps.Recv(); err == nil {
			if last == "" {
				act(step)
			}
			last = step.GetText()
		}
	}
	if errors.Is(err, io.EOF) {
		return last, nil
	}
	return last, err
}

func (s *server) link(t *testing.T, c *conformance.Channel) {
	t.Helper()
	last, err := follow(t, c, func(step *reefv1.LinkStep) { s.scan(step.GetQr()) })
	testkit.Must(t, err)
	testkit.Equal(t, last, botNumber+" is linked.")
}

func TestLinkingBesideADaemon(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t), t.TempDir()
	daemon, terminal := start(t, object{"api_url": s.URL}, dir), start(t, object{"api_url": s.URL}, dir)
	failtest.Is(t, daemon.Connect(), chatapi.Auth, "host channel link whatsapp")
	_, err := follow(t, terminal, func(step *reefv1.LinkStep) {
		failtest.Is(t, daemon.Connect(), chatapi.Auth, "host channel link whatsapp")
		s.scan(step.GetQr())
	})
	testkit.Must(t, err)
	testkit.Must(t, daemon.Connect())

	signIns := look(s, func() int { return s.signIns })
	last, err := follow(t, terminal, func(*reefv1.LinkStep) {})
	testkit.Must(t, err)
	testkit.Equal(t, strings.Contains(last, "linked already"), true)
	account, err := terminal.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	testkit.Equal(t, account.GetName(), botNumber)
	_, err = deliver(t, terminal, ann, &reefv1.Outbound{Text: "hi"})
	failtest.Is(t, err, chatapi.Unreachable, "another of Reef's processes")
	s.say(ann, "still there?")
	testkit.Equal(t, daemon.Next().GetText(), "still there?")
	testkit.Equal(t, look(s, func() int { return s.signIns }), signIns)

	for _, file := range testkit.Value(filepath.Glob(filepath.Join(dir, "session.db*"))) {
		testkit.Equal(t, testkit.Value(os.Stat(file)).Mode().Perm(), 0o600)
	}
}

func TestLinkingByCode(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := start(t, object{"api_url": s.URL, "pair_phone": "+1 555-000-0001", "pair_code": "MYOWN123"}, "")
	_, err := follow(t, c, func(step *reefv1.LinkStep) {
		testkit.Equal(t, look(s, func() any { return s.codeRequest.Attrs["jid"] }), any(s.people[botNumber].phone))
		s.enter(regexp.MustCompile(`\w{4}-\w{4}`).FindString(step.GetText()))
	})
	testkit.Must(t, err)
	account, err := c.Check(t.Context(), &reefv1.Empty{})
	testkit.Must(t, err)
	warns(t, account, "pair_code")

	var device waCompanionReg.DeviceProps
	testkit.Must(t, proto.Unmarshal(look(s, func() *line { return s.pairing }).client.GetDevicePairingData().GetDeviceProps(), &device))
	testkit.Equal(t, device.GetOs(), "Reef")
	testkit.Equal(t, device.GetHistorySyncConfig().GetRecentSyncDaysLimit(), 1)
}

func TestLinkingThatFails(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := start(t, object{"api_url": s.URL}, "")
	_, err := follow(t, c, func(*reefv1.LinkStep) { _ = look(s, func() *line { return s.pairing }).ws.CloseNow() })
	failtest.Is(t, err, chatapi.Auth, "nothing was linked")
	_, err = follow(t, c, func(*reefv1.LinkStep) { s.vouchFor(make([]byte, 32), []byte("another code's secret")) })
	failtest.Is(t, err, chatapi.Auth, "HMAC")
	s.change(func() { s.root = keys.NewKeyPair() })
	_, err = follow(t, c, func(*reefv1.LinkStep) { t.Error("it believed a server without WhatsApp's certificate") })
	failtest.Is(t, err, chatapi.Unreachable, "cert")
}

func TestTheEndsOfAConnection(t *testing.T) {
	t.Parallel()
	s, c := listening(t)
	s.change(func() { s.expel(attrs{}, node("conflict", attrs{"type": "replaced"})) })
	staysAway := func(err error, words string, wait time.Duration) {
		t.Helper()
		failtest.Is(t, err, chatapi.Unreachable, words)
		failure, _ := reefv1.AsFailure(err)
		testkit.Equal(t, failure.RetryAfter(), wait)
	}
	staysAway(c.End(), "elsewhere", 15*time.Minute)
	_, err := deliver(t, c, ann, &reefv1.Outbound{Text: "hi"})
	failtest.Is(t, err, chatapi.Unreachable, "isn't connected")

	s.change(func() { s.barred = attrs{"reason": 402, "code": 101, "expire": 7200} })
	staysAway(c.Connect(), "banned", 2*time.Hour)
	s.change(func() { s.barred = attrs{"reason": 405} })
	staysAway(c.Connect(), "update Reef", 15*time.Minute)
	s.change(func() { s.barred = nil })
	testkit.Must(t, c.Connect())
	s.change(func() { s.expel(attrs{"code": "401"}, node("conflict", attrs{"type": "device_removed"})) })
	failtest.Is(t, c.End(), chatapi.Auth, "has unlinked")
	failtest.Is(t, c.Connect(), chatapi.Auth, "no phone is linked")

	s.link(t, c)
	s.change(func() { s.deviceKey = nil })
	failtest.Is(t, c.Connect(), chatapi.Auth, "has unlinked")
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "session.db")
	db := testkit.Value(sql.Open("sqlite", path))
	testkit.Value(db.Exec("PRAGMA journal_mode = WAL; CREATE TABLE device (id)"))
	testkit.Must(t, db.Close())
	before := testkit.Value(os.ReadFile(path))

	failtest.Is(t, session{path}.refuseForeign(), chatapi.Auth, "session_path")
	testkit.Equal(t, string(testkit.Value(os.ReadFile(path))), string(before))
	testkit.Equal(t, len(testkit.Value(os.ReadDir(dir))), 1)
	if _, err := findSession("session.db", sdk.Env{}); err == nil {
		t.Error("it took a relative path")
	}
}
