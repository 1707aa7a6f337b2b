package email

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/internal/mailkit/mailtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func next(t *testing.T, channel *conformance.Channel, text string) *reefv1.Inbound {
	t.Helper()
	in := channel.Next()
	if in.GetText() != text {
		t.Fatalf("got %q, want %q", in.GetText(), text)
	}
	return in
}

func TestMailIsSeenOnlyOnceItIsStored(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	p.receive(from(ann, "from before the first start", nil))
	channel := p.start(nil).Connected()
	p.receive(from("Ann@Example.com", "new", fields{"From": "=?utf-8?Q?Ann_L=C3=A9e?= <Ann@Example.com>"}))
	if channel.Peek(); p.unseen() != 2 {
		t.Error("it was marked before the receipt")
	}
	if in := next(t, channel, "new"); in.GetSender() != ann || in.GetSenderHandle() != "example.com" || in.GetSenderName() != "Ann Lée" {
		t.Errorf("got %v", in)
	}
	testkit.Await(t, "the mark", func() bool { return p.unseen() == 1 })
}

func TestSkippedMailIsHandledAndBlocksNothing(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	channel := p.start(nil).Connected()
	old := time.Now().Add(-30 * day)
	p.receive(from(agent, "its own", nil))
	p.receive(from(ann, "unproven", nil).under(received))
	p.receive(from(ann, "no header", nil).under("not a header\n"))
	p.receiveIn("INBOX", from(ann, "from the archive", fields{"Date": old.Format(time.RFC1123Z)}), &imap.AppendOptions{Time: old, Flags: []imap.Flag{imap.FlagSeen}})
	p.receiveIn("INBOX", from(ann, "from a long downtime", fields{"Date": old.Format(time.RFC1123Z)}), &imap.AppendOptions{Time: old})
	next(t, channel, "from a long downtime")
	testkit.Await(t, "the marks and the log", func() bool { return p.unseen() == 0 && strings.Count(channel.Log(), "skipped") == 4 })
}

func TestCursors(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	testkit.Must(t, p.Client.Create("Agent", nil).Wait())
	first := p.start(object{"imap_folder": "Agent"}).Connected()
	first.Kill()
	resumeIn := func(folder string) *conformance.Channel {
		channel := p.start(object{"imap_folder": folder})
		channel.Cursor = first.Cursor
		testkit.Must(t, channel.Connect())
		return channel
	}

	p.receive(from(ann, "another folder's past", nil))
	other := resumeIn("INBOX")
	p.receive(from(ann, "its present", nil))
	next(t, other, "its present")

	testkit.Must(t, p.Client.Delete("Agent").Wait())
	testkit.Must(t, p.Client.Create("Agent", nil).Wait())
	p.receiveIn("Agent", from(ann, "done", nil), &imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}})
	p.receiveIn("Agent", from(ann, "left to do", nil), nil)
	next(t, resumeIn("Agent"), "left to do")
}

// refusing is a way to the IMAP server, on which a FETCH fails while its line has the words that are stored.
func (p *provider) refusing(words *atomic.Value) object {
	listener := mailtest.Listen(p.t)
	p.t.Cleanup(func() { _ = listener.Close() })
	relay := func(near net.Conn) {
		defer near.Close()
		far, err := net.Dial("tcp", p.Address("imap"))
		if err != nil {
			return
		}
		defer far.Close()
		go func() { _, _ = io.Copy(near, far) }()
		for lines := bufio.NewScanner(near); lines.Scan(); {
			if tag, command, _ := strings.Cut(lines.Text(), " "); strings.Contains(command, words.Load().(string)) {
				_, _ = io.WriteString(near, tag+" NO System Error (Failure)\r\n")
			} else {
				_, _ = io.WriteString(far, lines.Text()+"\r\n")
			}
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go relay(near)
		}
	}()
	return object{"imap_port": listener.Addr().(*net.TCPAddr).Port, "imap_security": "none"}
}

func TestAnOutageLosesNoMailAndABadOneBlocksNone(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	var refused atomic.Value
	refused.Store("FETCH")
	channel := p.start(p.refusing(&refused)).Connected()
	for _, text := range []string{"first", "bad", "last"} {
		p.receive(from(ann, text, nil))
	}
	fail := func(times int) {
		for range times {
			if err := channel.End(); !chatapi.Is(err, chatapi.Unreachable) {
				t.Fatalf("got %v", err)
			}
			testkit.Must(t, channel.Connect())
		}
	}
	failLater := func() {
		_ = channel.End()
		var at cursor
		testkit.Must(t, json.Unmarshal([]byte(channel.Cursor), &at))
		at.Trial.Since -= int64(2 * minTrial / time.Second)
		channel.Cursor = jsonOf(at)
	}

	failLater()
	testkit.Must(t, channel.Connect())
	fail(maxStrikes + 1)
	_ = channel.End()
	refused.Store("FETCH 2 ")
	testkit.Must(t, channel.Connect())
	next(t, channel, "first")

	fail(maxStrikes + 1)
	failLater()
	testkit.Must(t, channel.Connect())
	next(t, channel, "last")
	testkit.Await(t, "one unread mail and a warning", func() bool { return p.unseen() == 1 && strings.Contains(channel.Log(), "left unread") })
}

func TestPollsAServerWithoutIdle(t *testing.T) {
	t.Parallel()
	p := newProvider(t, "imap_capability = IMAP4rev1")
	channel := p.start(object{"poll_interval_secs": 1}).Connected()
	for _, text := range []string{"one", "two"} {
		p.receive(from(ann, text, nil))
		next(t, channel, text)
	}
}

func TestFilesAreFetchedByRef(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	channel := p.start(nil).Connected()
	const attached = "Content-Type: message/rfc822\n\nFrom: bo@example.net\n"
	p.receive(from(ann, parts("b",
		"\nfiles",
		filePart("=?utf-8?Q?caf=C3=A9.csv?=", "text/csv; charset=iso-8859-1", "caf\xe9"),
		attached+"Content-Type: multipart/mixed; boundary=c\n\n"+parts("c", "\ninner", filePart("a.pdf", "application/pdf", "A")),
		attached+filePart("b.pdf", "application/pdf", "B"),
	), mixed()))
	p.receive(from(ann, "Qw==", fields{"Content-Type": "application/pdf; name=c.pdf", "Content-Transfer-Encoding": "base64"}))
	files := append(next(t, channel, "files").GetAttachments(), next(t, channel, "").GetAttachments()...)
	var got []string
	for _, file := range files {
		fetched, err := channel.Fetch(t.Context(), file)
		testkit.Must(t, err)
		got = append(got, file.GetName()+"="+string(fetched.GetData())+string(file.GetData()))
	}
	if want := "café.csv=caf\xe9 a.pdf=A b.pdf=B c.pdf=C"; strings.Join(got, " ") != want {
		t.Fatalf("got %q, want %q", got, want)
	}

	_, err := p.Client.Select("INBOX", nil).Wait()
	testkit.Must(t, err)
	testkit.Must(t, p.Client.Store(imap.SeqSetNum(1), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Flags: []imap.Flag{imap.FlagDeleted}}, nil).Close())
	testkit.Must(t, p.Client.Expunge().Close())
	if _, err := channel.Fetch(t.Context(), files[0]); !chatapi.Is(err, chatapi.NotFound) {
		t.Errorf("a deleted mail's file: got %v", err)
	}
}
