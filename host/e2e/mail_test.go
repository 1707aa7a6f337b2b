package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/sdk/plugintest"
)

// mailAccount is on servers that have stopped.
func mailAccount(t *testing.T) string {
	server := strings.TrimPrefix(plugintest.StoppedService(t), "http://")
	return fmt.Sprintf("mail = {imap_host = '%s', smtp_host = '%[1]s', username = 'ann@example.com', password = 'sea anemone'}", server)
}

func TestMailIsTheOwnersAlone(t *testing.T) {
	c := newChatFixture(t, mailAccount(t)+"\nautonomy = {level = 'full', guest_tools = ['mail_list']}", "allowed_users = [101, 102, '*']",
		calls("mail_list"), says("member done"), calls("mail_list"), says("guest done"), calls("mail_list"), says("group done"), calls("mail_list"), says("owner done"))
	c.daemon()
	c.ask(aMember, "go", "member done")
	c.matches(c.lastMessage(), "only the owner")
	c.ask(aStranger, "go", "guest done")
	c.matches(c.lastMessage(), "only the owner")
	c.telegram.SayIn(aGroup, 0, theOwner, "go")
	c.telegram.AwaitText(aGroup, "group done")
	c.matches(c.lastMessage(), "only the owner")
	c.ask(theOwner, "go", "owner done")
	c.matches(c.lastMessage(), "The IMAP server 127.0.0.1 can't be reached")
	for i, want := range map[int]bool{0: false, 2: false, 4: false, 6: true} {
		if strings.Contains(string(c.model.Requests()[i].Body), "mail_list") != want {
			t.Errorf("request %d names the tool: %t", i, !want)
		}
	}
}

func TestTheOwnerSeesAMailBeforeItIsSent(t *testing.T) {
	c := newChatFixture(t, mailAccount(t), "",
		calls("mail_send", "to", "bo@example.net", "bcc", "cy@example.org", "text", "first line\nlast line"), says("not sent"),
		calls("mail_send", "to", "bo@example.net", "text", "see", "attachment", "bill.txt"), says("tried"))
	c.write(filepath.Join(c.workspace, "bill.txt"), "12")
	c.daemon()
	c.matches(c.ask(theOwner, "go", "last line").Shown, "To: bo@example.net\nBcc: cy@example.org\nSubject: ?\n\nfirst line\nlast line")
	c.status("0 unsent")
	c.ask(theOwner, "no", "not sent")
	c.telegram.Press(theOwner, c.ask(theOwner, "go", `"bill.txt", 2 bytes`), "Allow")
	c.telegram.AwaitText(theOwner, "tried")
	c.matches(c.lastMessage(), "nothing was sent. The SMTP server")
}

func TestTheOwnerSeesWhoGetsAFileFromOutside(t *testing.T) {
	file := filepath.Join(t.TempDir(), "will.txt")
	c := newChatFixture(t, mailAccount(t)+"\nautonomy = {workspace_only = false, forbidden_paths = []}", "",
		calls("mail_send", "to", "bo@example.net", "text", "see", "attachment", file), says("not sent"))
	c.write(file, "all")
	c.daemon()
	c.matches(c.ask(theOwner, "go", "will.txt").Shown, `(?s)With {"attachment":".*will.txt"}.*To: bo@example.net\nSubject: ?\n\nsee`)
	c.status("0 unsent")
	c.ask(theOwner, "no", "not sent")
}
