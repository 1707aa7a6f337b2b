package chat

import (
	"crypto/rand"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/proto/reefv1"
)

// isCommand tells "/help" and "/hlep" from "/etc/hosts" and "/tmp is full".
func isCommand(text string) bool {
	word := strings.Fields(text)[0]
	name, slashed := strings.CutPrefix(word, "/")
	if !slashed || !strings.HasPrefix(text, word) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return false
	}
	_, err := os.Lstat(word)
	return err != nil || name == ""
}

// isCompact is true of the one command that is a turn.
func isCompact(text string) bool {
	return strings.EqualFold(strings.TrimRight(text, " \n"), "/compact")
}

func (c *chat) runCommand(text string) error {
	switch text = strings.TrimSpace(text); strings.ToLower(text) {
	case "/quit", "/exit":
		return errLeft
	case "/help", "/":
		c.help()
	case "/new", "/clear":
		c.sayHowToResume()
		c.session, c.spoken = newSession(), false
		c.say("", display.Dim.Styled("Started a new conversation."))
	default:
		c.say("", display.Fit(display.Line(text), 40)+" is not a command; /help lists them. To send it as a message, put a space before it.")
	}
	return nil
}

func (c *chat) greet(model *reefv1.ModelChoice, status *reefv1.Status) {
	c.say("", display.Bold.Styled("Reef")+display.Dim.Styled(" · ")+display.Line(model.GetModel())+
		display.Dim.Styled(" ("+display.Line(model.GetProvider())+")"))
	c.say("", display.Dim.Styled("Workspace: "+display.Line(status.GetWorkspace())))
	c.say("", display.Dim.Styled("Type /help for keys and commands."))
}

func (c *chat) help() {
	for _, item := range [][2]string{
		{"/new, /clear", "start a new conversation"},
		{"/compact", "replace the conversation so far with a summary"},
		{"/quit, /exit", "leave; so does Ctrl-D"},
		{"Enter", "send; during a turn, send when it ends"},
		{"Alt-Enter", `new line; or end the line with \`},
		{"Up, Down", "earlier messages"},
		{"Ctrl-C", "stop the turn, or clear the line"},
	} {
		c.say("  "+display.Accent.Styled(item[0])+strings.Repeat(" ", 14-len(item[0])), item[1])
	}
}

// sayHowToResume leaves the command unwrapped, so that it can be copied.
func (c *chat) sayHowToResume() {
	if !c.spoken {
		return
	}
	name, err := syntax.Quote(c.session, syntax.LangBash)
	if err != nil {
		name = strconv.Quote(c.session)
	}
	c.term.Print("", display.Dim.Styled("Resume with: ")+"host agent --session "+display.Clean(name))
}

// newSession names a conversation by its day, such as "mar14-k3f7qz".
func newSession() string { return strings.ToLower(time.Now().Format("Jan02-") + rand.Text()[:6]) }
