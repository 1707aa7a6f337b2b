package mail

import (
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
)

func (f *fixture) update(action string, ids ...string) string {
	f.Helper()
	return f.call("mail_update", object{"ids": ids, "action": action})
}

func TestMarks(t *testing.T) {
	f := newFixture(t)
	a, b := f.receive(note("a")), f.receive(note("b"))
	f.holds(f.preview("mail_update", object{"ids": []string{a, b}, "action": "delete"}), "move to Trash", "| a |", "| b |")
	f.update("mark_read", a, b)
	f.update("flag", a, b)
	f.update("mark_unread", a)
	f.update("unflag", a)
	f.equal(f.subjects(object{"unread": true}), "[a]")
	f.equal(f.subjects(object{"flagged": true}), "[b]")
}

func TestMovesExpungeNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		config, trash string
		left          int
	}{
		"MOVE":        {"", "Trash", 1},
		"UIDPLUS":     {"imap_capability = IMAP4rev1 UIDPLUS", "Trash", 1},
		"neither":     {"imap_capability = IMAP4rev1", "Trash", 4},
		"below INBOX": {"namespace inbox {\ninbox = yes\nprefix = INBOX.\n}", "INBOX.Trash", 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.config)
			f.Append(inbox, crlf(note("marked by another program")), &imap.AppendOptions{Flags: []imap.Flag{imap.FlagDeleted}})
			f.update("delete", f.receive(note("a")))
			f.update("archive", f.receive(note("b")))
			f.call("mail_update", object{"ids": []string{f.receive(note("c"))}, "action": "move", "folder": "archive"})
			f.equal(f.subjects(object{"folder": "Archive"}), "[c b]")
			f.equal(f.subjects(nil), "[]")
			f.equal(f.count(inbox), c.left)

			f.holds(f.update("delete", column(f.call("mail_list", object{"folder": "trash"}), 0)...), "stay there")
			f.equal(f.count(c.trash), 1)
		})
	}
}

func TestAMoveThatIsRefusedLosesNothing(t *testing.T) {
	f := newFixture(t, "imap_capability = IMAP4rev1 UIDPLUS", "mail_plugins = quota", "plugin {\nquota = maildir\nquota_rule = *:messages=1\n}")
	f.fails("mail_update", object{"ids": []string{f.receive(note("a"))}, "action": "archive"}, "refused to copy")
	f.equal(f.subjects(nil), "[a]")
}

func TestAStaleIDHitsNothing(t *testing.T) {
	f := newFixture(t)
	fill := func(subject string) string {
		f.must(f.Client.Create("Work", nil).Wait())
		f.Append("Work", crlf(note(subject)), nil)
		return column(f.call("mail_list", object{"folder": "Work"}), 0)[0]
	}
	stale := fill("first")
	f.must(f.Client.Delete("Work").Wait())
	fresh := fill("second")
	gone := strings.TrimSuffix(fresh, "/1") + "/2"
	f.fails("mail_read", object{"id": stale}, "out of date")
	f.fails("mail_read", object{"id": gone}, "no longer has")
	f.fails("mail_send", object{"reply_to": stale, "text": "x"}, "out of date")
	for reason, ids := range map[string][]string{"out of date": {stale}, "one folder": {fresh, stale}, "nothing was changed": {fresh, gone}, "from 1 to": {}} {
		f.fails("mail_update", object{"ids": ids, "action": "delete"}, reason)
	}
	f.fails("mail_update", object{"ids": []string{fresh}, "action": "move", "folder": "Play"}, "no folder")
	f.equal(f.subjects(object{"folder": "Work", "unread": true}), "[second]")
}
