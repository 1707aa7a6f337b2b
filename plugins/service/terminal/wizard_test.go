package main

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

// answer waits for a question, and types.
func (p *program) answer(question string, keys ...string) {
	p.t.Helper()
	p.see(question)
	p.press(append(keys, enter)...)
}

func (p *program) saves(want *reefv1.OnboardRequest) {
	p.t.Helper()
	if got := receive(p, p.onboards); !proto.Equal(got, want) {
		p.t.Errorf("saved %v, want %v", got, want)
	}
	p.see("Saved to /srv/config.toml")
}

func TestWizardRecoversFromAWrongKey(t *testing.T) {
	p := start(t, "", nil, "wizard", "--memory", "none")
	p.see("❯ Found · key found", "Desk · local")
	p.answer("Which provider?", "/acme")
	p.answer("API key for Acme")
	p.answer("needs a key", "wrong")
	p.see("the server refused␛")
	p.answer("❯ Change the key")
	p.answer("API key for Acme", paste(" sk-secret\u200b\n"))
	p.see("Type a name")
	p.answer("❯ medium")
	p.saves(&reefv1.OnboardRequest{Memory: "none", Setup: &reefv1.Setup{Provider: "acme", ApiKey: "sk-secret", Model: "medium"}})
	p.answer("❯ Not now")
	p.see("host agent")
	p.exits(0)
	testkit.Equal(t, strings.Contains(p.output(), "secret"), false)
}

func TestWizardSavesAnUnreachableServerOnRequest(t *testing.T) {
	p := start(t, "acme", nil, "wizard")
	p.answer("already set up to use acme", down)
	p.answer("Which provider?", "/custom")
	p.answer("server's address", "box:80")
	p.answer("starts with http", "\x15http://box.invalid/v1")
	p.answer("needs none")
	p.answer("What now?", up)
	p.answer("model's name", "mine")
	p.saves(&reefv1.OnboardRequest{Force: true, Setup: &reefv1.Setup{Provider: "custom", ApiUrl: "http://box.invalid/v1", Model: "mine"}})
	p.answer("❯ Not now")
	p.exits(0)
}

func TestWizardKeepsTheConfigByDefault(t *testing.T) {
	p := start(t, "acme", nil, "wizard", "--reinit")
	p.answer("Replace the whole config?")
	p.see("Nothing was changed.")
	p.exits(0)
	testkit.Equal(t, len(p.onboards), 0)
}

func TestAbortingSavesNothing(t *testing.T) {
	p := start(t, "acme", nil, "wizard", "--force")
	p.answer("Which provider?")
	p.answer("use FOUND_KEY")
	p.see("Which model?")
	p.press(ctrlC)
	p.see("nothing was saved")
	p.exits(1)
	testkit.Equal(t, len(p.onboards), 0)
}

func TestFirstChatBeginsWithTheWizard(t *testing.T) {
	p := start(t, "", nil, "chat")
	p.answer("Which provider?", down)
	p.answer("API key for Desk")
	p.answer("❯ small", up)
	p.answer("model's name", "tiny")
	p.saves(&reefv1.OnboardRequest{Setup: &reefv1.Setup{Provider: "desk", Model: "tiny"}})
	p.see("medium (desk)")
	testkit.Equal(t, p.send("hello").GetText(), "hello")
}
