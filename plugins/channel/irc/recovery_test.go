package irc

import (
	"fmt"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestJoinsAgainAfterARefusalAndAKick(t *testing.T) {
	t.Parallel()
	server := newNgircd(t)
	ann := server.signOn(t, "ann", "ann")
	ann.do(t, "MODE", "JOIN #room", "MODE #room +l 1")
	c := start(t, server.settings(), object{"channels": []string{"#room"}, "ping_secs": 2})
	testkit.Must(t, c.Connect())
	failtest.Is(t, send(t, c, "#room", "too soon"), chatapi.Unreachable, "#room")
	ann.do(t, "JOIN", "MODE #room -l")
	ann.do(t, "JOIN", "KICK #room reef")
	ann.send("PRIVMSG #room :back")
	expect(t, []string{c.Next().GetText()}, "back")
}

func TestAMessageOutlastsItsConnection(t *testing.T) {
	t.Parallel()
	server := newNgircd(t)
	ann, c := server.signOn(t, "ann", "ann"), start(t, server.settings(), nil)
	const chat = "ann!~ann@127.0.0.1"
	testkit.Must(t, send(t, c, chat, "this connects"))
	ann.do(t, "PONG", "PRIVMSG reef :first", "PING done")
	testkit.Must(t, send(t, c, chat, "this shows that it was heard"))
	server.wire.Drop()
	testkit.Await(t, "a new connection", func() bool { return send(t, c, chat, "again") == nil })
	stream, err := c.Listen(t.Context())
	testkit.Must(t, err)
	var batch *reefv1.Batch
	for len(batch.GetMessages()) == 0 {
		testkit.Must(t, stream.Send(&reefv1.Receipt{}))
		batch, err = stream.Recv()
		testkit.Must(t, err)
	}
	testkit.Must(t, stream.CloseSend()) // The batch gets no receipt.
	testkit.Must(t, c.Connect())
	again := c.Next()
	expect(t, []string{again.GetText(), again.GetId()}, "first", batch.GetMessages()[0].GetId())
}

func TestCatchesUpOnceTheHistoryWorksOrGoesOnWithout(t *testing.T) {
	t.Parallel()
	for errors, want := range map[int]string{1: "missed", maxHistoryTries: "live"} {
		server := newStandIn(t)
		c := start(t, server.settings(), nil)
		testkit.Must(t, c.Connect())
		server.drop()
		failtest.Is(t, c.End(), chatapi.Interrupted, "lost the connection")
		server.say("ann", "reef", "missed")
		server.locked(func() { server.historyErrors = errors })
		for range min(errors, maxHistoryTries-1) {
			failtest.Is(t, c.Connect(), chatapi.Unreachable, "No database")
		}
		testkit.Must(t, c.Connect())
		server.say("ann", "reef", "live")
		expect(t, []string{c.Next().GetText()}, want)
	}
}

func TestALongHistoryKeepsItsEnd(t *testing.T) {
	t.Parallel()
	server, since := newStandIn(t), time.Now()
	for i := range 9 {
		server.say("ann", "#room", fmt.Sprint(i))
	}
	n := &network{settings: settings{Username: "reef", PingSecs: 45}, address: fmt.Sprint("127.0.0.1:", server.port), log: hclog.NewNullLogger()}
	s, err := n.connect(t.Context(), "reef", newQueue())
	testkit.Must(t, err)
	defer s.quit()
	history, err := s.newest(t.Context(), 4, since, "BETWEEN", "#room")
	testkit.Must(t, err)
	var texts []string
	for _, m := range history {
		texts = append(texts, lastParam(m))
	}
	expect(t, texts, "5", "6", "7", "8")
}

func TestBrokenConnectionsDropNoLineThatWasNeverSent(t *testing.T) {
	t.Parallel()
	server := newStandIn(t)
	server.locked(func() { server.cuts = 3 })
	c, message := start(t, server.settings(), nil), &reefv1.Outbound{IdempotencyKey: "key", Address: &reefv1.Address{User: "ann"}, Text: "one\ntwo\nthree"}
	for _, kind := range []reefv1.FailureKind{chatapi.Interrupted, chatapi.Unreachable, chatapi.Unreachable} {
		_, err := c.Deliver(t.Context(), message)
		failtest.Is(t, err, kind, "lost the connection")
	}
	_, err := c.Deliver(t.Context(), message)
	testkit.Must(t, err)
	expect(t, server.shown("ann"), "one", "one", "two", "two", "three")
}

func TestKnowsAChannelInTheServersSpelling(t *testing.T) {
	t.Parallel()
	n := &network{channels: map[string]string{"#ärger": "", "#a[b]": ""}}
	for spelt, want := range map[string]string{"#Ärger": "#ärger", "#A{B}": "#a[b]", "#arger": ""} {
		if got, found := n.listed(spelt); got != want || found != (want != "") {
			t.Errorf("%s gives %q, want %q", spelt, got, want)
		}
	}
}
