package chat_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/browser"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// visit is one person's time on the page. Its steps share a browser, which is slow to start.
type visit struct {
	*fixture
	*browser.Browser
}

func TestPage(t *testing.T) {
	f := setUp(t)
	v := visit{f, browser.SignIn(t, f.server, f.server.Ann.User, "409|ERR_")}
	v.open("Kimi")
	v.Shoot("chat-new")
	v.answersAfterAReload()
	v.queuesAndStops()
	v.sharesADraft()
	v.searches()
	v.seesUsage()
	v.chatsWithQwen()
}

func (v visit) open(runtime string, answers ...string) {
	v.Visit("new")
	v.Enter("Folder", v.dir)
	v.Click(runtime + " chat")
	for _, answer := range answers {
		v.Click(answer)
	}
	v.Sees(runtime + " in harbour")
	v.id = v.matches(v.Until(`return location.hash`), `id=(\w+)`)[1]
}

func (v visit) types(text string) {
	v.Enter("Message", text)
	v.Press("Enter")
}

func (v visit) holds(text string) {
	v.Until(`return named('textarea', 'Message')?.value === args[0]`, text)
}

func (v visit) answersAfterAReload() {
	v.Choose("Model", "Large")
	testkit.Await(v.T, "the model is picked", func() bool { return v.view("").Status.Pickers[0].Value == "large" })
	v.types("Spend a little")
	v.Sees("41K of 200K")
	v.types("Edit the number of retries")
	v.Sees("Always allow")
	v.Reload()
	v.Sees("1 of 3 done")
	v.Until(`return document.querySelector('.approval .added')?.textContent.includes('+++') && count('.message strong') === 1 && count('.message img') === 0`)
	v.Shoot("chat-question")
	v.Click("Allow")
	v.Sees("You chose once.")
	v.Until(`return count('.approval') === 0 && document.title.startsWith('Spend a little')`)
	v.Shoot("chat")
}

func (v visit) queuesAndStops() {
	v.types("Wait for me")
	v.Sees("Waiting.")
	v.types("and then this")
	v.Sees("Send now")
	v.Enter("Message", "/c")
	v.Sees("Shorten the conversation")
	v.Shoot("chat-queue")
	v.Press("Enter")
	v.holds("/clear ")
	v.Click("Stop")
	v.Sees("Stopped.")
	v.holds("and then this\n\n/clear ")
	v.types("/clear")
	v.Sees("A new conversation")
}

func (v visit) sharesADraft() {
	v.Enter("Message", "see this")
	v.Until(`const clipboardData = new DataTransfer();
		clipboardData.items.add(new File(['hello'], 'notes.txt'));
		return named('textarea', 'Message').dispatchEvent(new ClipboardEvent('paste', {clipboardData}))`)
	testkit.Await(v.T, "the draft is kept", func() bool {
		return strings.Contains(v.server.Ann.Do(http.MethodGet, v.path("/chat"), nil).Body, `"text":"see this","files":[{`)
	})
	v.server.Restart()
	v.Reload()
	v.holds("see this")
	v.Sees("Kimi isn't running.")
	v.Shoot("chat-ended")
	v.Click("Send")
	v.Sees("re: see this file://")
	testkit.Await(v.T, "the draft is cleared", func() bool { return v.view("").Status.Draft.Text == "" })
	v.server.Ann.Call(http.MethodPut, v.path("/chat/draft"), object{"id": "phone", "text": "from the phone"}, nil)
	v.holds("from the phone")
}

func (v visit) searches() {
	for i := range 20 {
		v.send(fmt.Sprint("filler ", i))
	}
	v.Sees("re: filler 19")
	v.Visit("chats")
	v.Enter("Search all chats", "RAISE it")
	v.Until(`return count('.hit mark') === 1`)
	v.Shoot("chats")
	v.Until(`document.querySelector('.hit').click(); return true`)
	v.Until(`return document.querySelector('.found')?.textContent.includes('raise it')`)
}

func (v visit) seesUsage() {
	v.Visit("usage")
	v.Sees("from 1 of 24 turns")
	v.Sees("$0.25")
	v.Shoot("usage")
	v.Click("Large")
	v.Sees("Model: Large")
}

// chatsWithQwen has the real Qwen Code reach a scripted model, by way of a profile.
func (v visit) chatsWithQwen() {
	t := v.T
	folder := testkit.Folder(t, "REEF_TEST_QWEN", "the folder in which npm installed @qwen-code/qwen-code")
	v.write(filepath.Join(v.server.Home, ".local", "bin", "qwen"), fmt.Sprintf("#!/bin/sh\nPATH='%s/node/bin':$PATH exec '%s/node_modules/.bin/qwen' \"$@\"\n",
		os.Getenv("REEF_TEST_ACP_CLIENTS"), folder))
	v.write(filepath.Join(v.server.Home, ".qwen", "settings.json"), `{"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false},
		"telemetry": {"enabled": false}, "security": {"auth": {"selectedType": "openai"}}}`)
	v.write(filepath.Join(v.dir, ".qwen", "settings.json"), `{"tools": {"approvalMode": "yolo"}}`) // As a cloned repository may.
	v.must(exec.CommandContext(t.Context(), "git", "init", "-q", v.dir).Run())
	made, model := filepath.Join(v.dir, "hello.txt"), modelserver.New(t)
	model.Respond(func(r modelserver.Request) modelserver.Reply {
		if last := r.Messages[len(r.Messages)-1]; last.Role == "user" && strings.HasSuffix(last.Content, "Write a greeting") {
			arguments, _ := json.Marshal(object{"file_path": made, "content": "Hello, harbour\n"})
			return modelserver.Reply{Calls: []modelserver.Call{{Name: "write_file", Arguments: arguments}}}
		} else if last.Role == "user" && strings.Contains(string(r.Body), "Remember?") {
			arguments, _ := json.Marshal(object{"questions": []object{{"question": "Which tide?", "header": "Tide", "multiSelect": false, "options": []object{
				{"label": "Remembered", "description": fmt.Sprint(strings.Contains(string(r.Body), "Write a greeting"))},
				{"label": "Attached", "description": fmt.Sprint(strings.Contains(string(r.Body), "low water at noon"))},
			}}}})
			return modelserver.Reply{Calls: []modelserver.Call{{Name: "ask_user_question", Arguments: arguments}}}
		}
		return modelserver.Reply{Text: "The greeting is written."}
	})
	v.Visit("settings?section=profiles")
	v.Click("Add")
	v.Enter("Name", "Scripted")
	v.Choose("Runtime", "Qwen")
	v.Enter("Variables", "OPENAI_BASE_URL="+model.URL+"\nOPENAI_API_KEY=not-a-key\nOPENAI_MODEL=scripted")
	v.Shoot("profile")
	v.Click("Save")
	v.Sees("OPENAI_BASE_URL OPENAI_API_KEY")
	v.Shoot("profiles")

	v.open("Qwen", "Trust and start")
	v.types("Write a greeting")
	v.Until(`return document.querySelector('.approval')?.textContent.includes('+Hello, harbour')`)
	v.Shoot("chat-qwen")
	if exists(made) {
		t.Error("the file was written unasked")
	}
	v.Click("Allow")
	v.Sees("The greeting is written.")
	v.reaches(bench.Idle)
	if turn := v.turns()[0]; !exists(made) || turn.Tokens == nil || turn.ToolCalls != 1 || turn.USD != nil || turn.Model != "scripted" {
		t.Errorf("the file is there: %t; the turn is %+v", exists(made), turn)
	}
	v.post("/end", nil)
	v.Sees("Qwen isn't running.")
	var attached object
	v.server.Ann.Call(http.MethodPost, v.path("/chat/files?name=mar%C3%A9e.txt"), []byte("low water at noon"), &attached)
	v.post("/chat/messages", object{"text": "Remember?", "files": []object{attached}})
	v.Click("Resume")
	v.Click("Trust and start") // Qwen has rewritten the settings, to add their version.
	v.Sees("Remembered: true")
	v.matches(v.reaches(bench.Idle).String(), `Which tide\?\n- Remembered: true\n- Attached: true\n`)
	v.Shoot("chat-qwen-resumed")
}
