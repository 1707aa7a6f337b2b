package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

func (s *standIns) get(client *http.Client, address string) string {
	response, err := client.Get(address)
	s.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.must(err)
	return string(body)
}

func TestAChatWithReefInTheWorkbench(t *testing.T) {
	s := workbenchOwner(t, workbenchApp+"[autonomy]\nalways_ask = ['shell']\n")
	s.model.Add(calls("shell", "command", "touch made"), says("It is **made**."))
	client, address := s.signInToWorkbench(s.start(s.fixture.command("workbench")))
	project := filepath.Join(s.home, "harbour")
	s.write(filepath.Join(project, "README"), "")

	origin := strings.Replace(address, "localhost", "127.0.0.1", 1)
	b := s.browser(origin, "404")
	signedIn, _ := url.Parse(address)
	cookie := client.Jar.Cookies(signedIn)[0]
	_, err := chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	s.must(err)
	_, err = chromedp.Call(b.ctx, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: origin + "/", Secure: new(true)})
	s.must(err)
	b.Do(chromedp.Navigate(origin + "/"))
	b.Enter("Folder", project)
	b.Click("Reef chat")
	b.say("Make a file")
	b.Sees("Let Reef read and change the files in this folder?")
	b.Click("Allow in this conversation")
	b.Sees("Run this command in " + project)
	b.Do(chromedp.Reload())
	b.Click("Allow once")
	b.Sees("It is made.")
	b.Until(`return !named('button', 'Stop')`)
	s.read(filepath.Join(project, "made"))
	s.matches(s.get(client, address+"/api/usage/export?format=csv"), `,ann,reef,scripted,harbour,completed,\d+,[1-9]\d*,[1-9]`)
}

// Reef is here both the owner's agent and the coding agent, whose task is to run a command.
func TestTheOwnerHandsACodingTaskToTheWorkbench(t *testing.T) {
	s := workbenchOwner(t, workbenchApp)
	c := &chatFixture{fixture: s.fixture, telegram: telegramtest.New(t)}
	_, workbench, _ := strings.Cut(s.read(c.configPath()), "[workbench]")
	c.configure(fmt.Sprintf(`owner = ['telegram:%d']
autonomy = {level = 'full', always_ask = ['shell'], auto_approve = ['coding_start', 'coding_answer'], allowed_roots = ['~/harbour']}
[workbench]%s`, theOwner, workbench), "")
	project := filepath.Join(s.home, "harbour")
	s.write(filepath.Join(project, "README"), "")
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		switch last, words := r.Messages[len(r.Messages)-1], strings.Fields(said(r)); {
		case last.Role == "tool":
			return says("Result: " + last.Content)
		case words[0] == "start":
			return calls("coding_start", "runtime", "reef", "folder", "harbour", "text", "make a file")
		case words[0] == "make":
			return calls("shell", "command", "touch made")
		case words[0] == "allow":
			arguments := fmt.Appendf(nil, `{"task": %q, "question": %q, "allow": true}`, words[1], words[2])
			return modelserver.Reply{Calls: []modelserver.Call{{Name: "coding_answer", Arguments: arguments}}}
		}
		return calls("coding_status")
	})
	offered := func(request int) bool {
		return strings.Contains(string(c.model.Requests()[request].Body), "coding_start")
	}
	s.matches(s.host("agent", "-m", "status"), "switched off.*coding.enabled")
	s.host("config", "set", "coding.enabled", "true")
	c.daemon()
	c.ask(aMember, "start", "only the owner")
	c.ask(theOwner, "status", "the workbench isn't running")
	if offered(0) || offered(2) || !offered(4) {
		t.Errorf("the tool is named while it is off: %t; to a member: %t; to the owner: %t", offered(0), offered(2), offered(4))
	}

	client, address := s.signInToWorkbench(s.start(s.fixture.command("workbench")))
	question := c.ask(theOwner, "start", "Allow coding_start?")
	s.matches(question.Shown, `Runtime: Reef\nFolder: "`+project+`"\nTask:\nmake a file`)
	s.matches(s.get(client, address+"/api/sessions"), `^\[\]`)
	c.telegram.Press(theOwner, question, "Allow")
	c.telegram.AwaitText(theOwner, "is under way")
	s.matches(c.telegram.AwaitText(theOwner, "It asks for permission").Shown, `(?s)Reef's task make a file.*touch made`)
	s.matches(s.get(client, address+"/api/sessions"), `"name":"make a file".*"bypass":false.*"state":"waiting"`)

	ids := s.matches(c.ask(theOwner, "status", "Open question").Shown, `(?s)Task (\w+),.*Open question (\w+):`)
	question = c.ask(theOwner, "allow "+ids[1]+" "+ids[2], "Allow coding_answer?")
	s.matches(question.Shown, `(?s)Allow, this once.*Folder: "`+project+`".*touch made`)
	s.matches(s.get(client, address+"/api/sessions"), `"state":"waiting"`)
	c.telegram.Press(theOwner, question, "Allow")
	c.telegram.AwaitText(theOwner, "It has finished.")
	s.read(filepath.Join(project, "made"))
}
