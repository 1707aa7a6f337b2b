package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

// query runs statements on one of the home's databases, and leaves nothing in its log.
func (f *fixture) query(name, statements string) (number int64) {
	f.Helper()
	db, err := sql.Open("sqlite", f.inHome(name))
	f.must(err)
	f.must(db.QueryRow(statements).Scan(&number))
	f.must(db.Close())
	return number
}

// spoil overwrites some pages of a database. They count from 1.
func (f *fixture) spoil(name string, chosen func(number int64, page []byte) bool) {
	f.Helper()
	size := f.query(name, "SELECT page_size FROM pragma_page_size, sqlite_schema")
	content := []byte(f.contentOf(f.inHome(name)))
	for at := int64(0); at < int64(len(content)); at += size {
		if page := content[at : at+size]; chosen(at/size+1, page) {
			copy(page, bytes.Repeat([]byte{0xa5}, len(page)))
		}
	}
	f.write(f.inHome(name), string(content))
}

func (f *fixture) spoilText(name, text string) {
	f.Helper()
	f.spoil(name, func(_ int64, page []byte) bool { return bytes.Contains(page, []byte(text)) })
}

func (f *fixture) spoilRoot(name, table string) {
	f.Helper()
	root := f.query(name, fmt.Sprintf("SELECT rootpage FROM sqlite_schema WHERE name = '%s'", table))
	f.spoil(name, func(number int64, _ []byte) bool { return number == root })
}

func TestTheDaemonTellsOfABadPageAndAnswersAfterARepair(t *testing.T) {
	c := newChatFixture(t, "", "")
	release := c.echoes()
	d := c.daemon()
	c.ask(theOwner, "first", "re: first")
	c.telegram.Say(aMember, "slow")
	c.status(`1 unanswered, 0 unsent`)
	d.kill()
	c.spoilRoot("journal.db", "spend")
	release()

	d = c.daemon()
	c.telegram.AwaitText(aMember, "My journal is damaged")
	d.logs("The journal is damaged.*journal.db.*host repair")
	c.matches(d.askGateway("GET", "/health", ""), `^503 .*"journal":{[^}]*"status":"error".*"status":"error"}\s*$`)
	out, _ := c.command("status").CombinedOutput()
	c.matches(string(out), "journal.*damaged.*host repair")
	c.declines("error +journal .*host repair", "doctor")
	c.declines("a daemon.* is running", "repair")
	c.telegram.Say(theOwner, "meanwhile")
	d.logs(`Failed, and will be tried again.*telegram`)
	if d.stop(); c.telegram.Unconfirmed() != 1 {
		t.Error("a message that wasn't stored was confirmed")
	}

	damaged := c.contentOf(c.inHome("journal.db"))
	kept := c.matches(c.host("repair"), `(?s)journal.db was damaged, and is repaired.*table spend: an unknown.*as (\S+)\n`)[1]
	if c.contentOf(c.inHome(kept)) != damaged {
		t.Error("the damaged file wasn't kept as it was")
	}
	c.matches(c.host("repair"), "No database .* is damaged")
	d = c.daemon()
	c.telegram.AwaitText(aMember, "re: slow")
	c.shows(theOwner, "re: first", "re: meanwhile")
	c.matches(d.askGateway("GET", "/health", ""), "^200 ")
	c.host("backup")
}

func TestARepairKeepsConversationsAndMemoriesUsable(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	var memories strings.Builder
	for i := range 60 {
		fmt.Fprintf(&memories, `{"scope": "owner", "key": "k%d", "content": "parrot number%02d %s"}`+"\n", i, i, strings.Repeat("word ", 20))
	}
	c.write(filepath.Join(c.home, "m.jsonl"), memories.String())
	for i := range 5 {
		c.host("agent", "--session", "s", "-m", fmt.Sprintf("turn%d%s", i, strings.Repeat(".", 1500)))
	}
	c.host("memory", "import", "m.jsonl")
	c.spoilText("journal.db", "re: turn2")
	c.spoilText("data/sqlite/memory.db", "parrot number30 word word")

	c.declines("damaged and was saved as it is", "backup", "damaged.tar.gz")
	c.declines("isn't whole.*journal.db, data/sqlite/memory.db", "restore", "--check", "damaged.tar.gz")
	const told = `(?s)table messages: \d of 10 rows.*last lost message: s\n.*memory.db was damaged.*table entries: \d of 6\d rows`
	c.matches(c.host("restore", "damaged.tar.gz", "--config-dir", "other"), told)
	c.matches(c.host("repair"), told)

	c.matches(c.host("memory", "search", "number59"), "k59")
	c.host("agent", "--session", "s", "-m", "again")
	requests := c.model.Requests()
	if last := requests[len(requests)-1].Messages; last[1].Role != "user" || !strings.HasPrefix(last[len(last)-2].Content, "re: turn4") {
		t.Errorf("the model got %.300v", last[1:])
	}

	c.spoil("journal.db", func(number int64, _ []byte) bool { return number == 1 })
	c.matches(c.host("repair"), "journal.db was damaged.* none is lost")
	c.must(os.Truncate(c.inHome("data/sqlite/memory.db"), 0))
	c.declines("memory.db is damaged, and wasn't repaired.*host restore", "repair")
}

// garble overwrites a text wherever it stands in a database, which leaves the pages whole.
func (f *fixture) garble(name, text string) {
	f.Helper()
	f.query(name, "SELECT count(*) FROM sqlite_schema")
	f.write(f.inHome(name), strings.ReplaceAll(f.contentOf(f.inHome(name)), text, strings.Repeat("\xff", len(text))))
}

func TestARepairTakesOutGarbledRows(t *testing.T) {
	c := newChatFixture(t, "", "")
	c.echoes()
	c.write(filepath.Join(c.home, "m.jsonl"), `{"scope": "owner", "key": "a", "content": "Parrot POLLY"}`+"\n"+`{"scope": "owner", "key": "b", "content": "Parrot Bo"}`)
	c.host("memory", "import", "m.jsonl")
	c.host("agent", "--session", "s", "-m", "first")
	c.host("cron", "add", "0 1 * * *", "date")
	c.host("cron", "add", "0 2 * * *", "pwd")
	c.garble("journal.db", "re: first")
	c.garble("journal.db", `"pwd"`)
	c.garble("data/sqlite/memory.db", "POLLY")

	for _, command := range []string{"doctor", "cron list", "agent --session s -m again", "memory search parrot"} {
		c.declines("garbled.*host repair", strings.Fields(command)...)
	}
	report := c.host("repair")
	c.matches(report, `(?s)table facts: 1;.*table messages: 1\n.*table entries: 1\n`)
	c.lacks(report, "none is lost")
	c.matches(c.host("cron", "list"), "date")
	c.matches(c.host("memory", "search", "parrot"), "Parrot Bo")
	c.matches(c.host("agent", "--session", "s", "-m", "again"), "re: again")
}

func TestARepairHoldsWhatALostLogMayHaveSent(t *testing.T) {
	c := newChatFixture(t, "", "")
	d := c.daemon()
	release := c.leavePending()
	pending := len(c.contentOf(c.inHome("journal.db-wal")))
	release()
	c.telegram.AwaitText(aMember, "re: slow")
	c.telegram.AwaitText(theOwner, "re: unsent")
	c.settles()
	d.kill()
	log := []byte(c.contentOf(c.inHome("journal.db-wal")))
	log[pending+100] ^= 0xff
	c.write(c.inHome("journal.db-wal"), string(log))

	c.matches(c.host("repair"), `(?s)last writes are lost.*taken up again: 1\n.*resend.: 1`)
	c.daemon()
	c.ask(aMember, "again", "re: again")
	c.settles()
	if c.shows(aMember, "re: slow", "re: again"); tally(c.shown(theOwner))["re: unsent"] != 1 {
		t.Errorf("the owner has %q", c.shown(theOwner))
	}
}
