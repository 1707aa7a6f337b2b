package chat_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/chat"
)

func hurried(start, silence, stop time.Duration) func(*app.Options) {
	return func(o *app.Options) {
		o.Extend = func(a *app.App) { a.Bench.Chats.(*chat.Chats).Hurry(start, silence, stop) }
	}
}

func TestAQuestionTakesOneOfItsOwnAnswersOnce(t *testing.T) {
	f := setUp(t).start(false)
	f.send("Edit the limit")
	q := f.reaches(bench.Waiting).Status.Questions[0]
	f.matches(q.Tool.Title+"\n"+q.Tool.Diff, `(?s)^Change fetch.go\n.*-const retries = 3\n\+const retries = 5`)
	f.refuses("validation", http.MethodPost, "/chat/answers", object{"question": q.ID, "option": "other"})
	f.post("/chat/answers", object{"question": q.ID, "option": "no"})
	f.refuses("conflict", http.MethodPost, "/chat/answers", object{"question": q.ID, "option": "once"})
	f.matches(f.reaches(bench.Idle).String(), `(?s)^user: Edit.*thought: The limit.*plan:.*answer: Reject\ntool:\ntext: You chose no.\nend:\n$`)

	f.send("Edit again")
	f.reaches(bench.Waiting)
	f.post("/chat/stop", nil)
	f.matches(f.reaches(bench.Idle).String(), `tool:\nend: Stopped.\n$`)

	f.matches(f.start(true).says("Edit unasked"), `You chose once`)
}

func TestTheQueue(t *testing.T) {
	f := setUp(t).start(false)
	for _, text := range []string{"Wait", "one", "two", "three"} {
		f.send(text)
	}
	f.shows("Waiting.")
	queue := f.view("").Status.Queue
	f.server.Ann.Call(http.MethodDelete, f.path("/chat/messages/"+queue[1].ID), nil, nil)
	f.post("/chat/messages/"+queue[2].ID+"/now", nil)
	f.matches(f.reaches(bench.Idle).String(), `end: Stopped.\nuser: three\ntext: re: three\nend:\nuser: one\ntext: re: one\nend:\n$`)

	f.send("Wait again")
	f.shows("user: Wait again")
	for range 20 {
		f.send("unsent")
	}
	f.refuses("queue_full", http.MethodPost, "/chat/messages", object{"text": "more"})
	f.refuses("empty_body", http.MethodPost, "/chat/messages", object{"text": " "})
	f.refuses("too_large", http.MethodPost, "/chat/messages", object{"text": strings.Repeat("x", 300<<10)})
	f.matches(f.server.Ann.Do(http.MethodPost, f.path("/chat/stop"), nil).Body, `("text":"unsent".*){20}`)
	f.matches(f.reaches(bench.Idle).String(), `user: Wait again\ntext: Waiting.\nend: Stopped.\n$`)
}

func TestAChatResumesAsItWas(t *testing.T) {
	f := setUp(t)
	f.server.Ann.Call(http.MethodPost, "/api/profiles", object{"name": "p", "runtime": "kimi", "model": "medium", "active": true}, nil)
	native := f.matches(f.start(false).says("Who"), `text: (\S+) medium low`)[1]
	f.server.Ann.Call(http.MethodPut, f.path("/chat/picks"), object{"category": "model", "value": "large"}, nil)
	f.server.Ann.Call(http.MethodPut, f.path("/chat/picks"), object{"category": "thought_level", "value": "high"}, nil)
	f.refuses("refused", http.MethodPut, "/chat/picks", object{"category": "mode", "value": "yolo"})
	f.server.Ann.Call(http.MethodPut, f.path("/chat/draft"), object{"text": "half a thought"}, nil)
	f.send("Wait")
	f.send("Who")
	f.shows("Waiting.")

	f.server.Restart()
	if status := f.reaches(bench.Ended).Status; status.Draft.Text != "half a thought" || len(status.Queue) != 1 {
		t.Errorf("after a restart: %+v", status)
	}
	f.post("/start", nil)
	f.matches(f.reaches(bench.Idle).String(), `Waiting.\nend: The turn was cut off.*\nuser: Who\ntext: `+native+` large high\nend:\n$`)

	f.send("/clear")
	if fresh := f.matches(f.says("Who"), `clear:\nuser: Who\ntext: (\S+) large high`)[1]; fresh == native {
		t.Error("/clear kept the conversation")
	}
	f.post("/end", nil)
	f.write(filepath.Join(f.dir, "forgetful"), "")
	f.post("/start", nil)
	f.matches(f.says("hello"), `notice: Kimi starts anew.*Session not found\nuser: hello\ntext: re: hello`)
	f.matches(f.start(false).says("Who"), `large high`)
}

func TestTheLogIsNoAuthority(t *testing.T) {
	f := setUp(t).start(false)
	native := f.matches(f.says("Who"), `text: (\S+)`)[1]
	f.post("/end", nil)
	f.write(f.log(), `{"kind":"user","text":"planted","native":"other","bypass":true}`+"\n"+strings.Repeat("x", 5<<20)+"\n\x00[\n"+
		`{"kind":"question","tool":{"title":"Allow?"}}`+"\n"+`{"kind":"tool"}`+"\n"+`{"kind":"text","text":"torn`)
	f.post("/start", nil)
	f.matches(f.says("Who"), `^user: Who\ntext: `+native+` `)
	v := f.view("")
	for v.From > 0 {
		v = f.view(fmt.Sprint("?before=", v.From))
	}
	f.matches(v.String(), `^user: planted\n$`)

	f.must(os.RemoveAll(filepath.Join(f.dir, ".cc-web")))
	f.send("Edit")
	f.matches(f.reaches(bench.Waiting).String(), `^user: Edit\n`)
}

func TestPagesAndSearch(t *testing.T) {
	f := setUp(t).start(false)
	f.matches(f.says("Gush"), `^user: Gush\ntext: [é ]+\nend:\n$`)
	if got := f.view("").Events[1].Text; got != strings.Repeat("é ", 5000) {
		t.Errorf("%d bytes of a fast reply arrived", len(got))
	}
	for i := range 20 {
		f.send(fmt.Sprint("İ ÄRGER ", i))
	}
	last := f.reaches(bench.Idle)
	f.matches(last.String(), `^user: İ ÄRGER 0\n`)
	f.matches(f.view(fmt.Sprint("?before=", last.From)).String(), `^user: Gush\n.*\nend:\n$`)

	query := "/search?q=" + url.QueryEscape("ärger 7")
	f.matches(f.server.Ann.Do(http.MethodGet, f.path("/chat"+query), nil).Body, `"kind":"text","parts":\["re: İ ","ÄRGER 7",""\].*"kind":"user".*"partial":false`)
	f.matches(f.server.Ann.Do(http.MethodGet, "/api/chats"+query, nil).Body, f.id)
	f.matches(f.server.Bob.Do(http.MethodGet, "/api/chats"+query, nil).Body, `"hits":\[\]`)
}

func TestAttachments(t *testing.T) {
	f := setUp(t).start(false)
	var files []json.RawMessage
	for _, file := range [][2]string{{"../my notes.txt", "hello"}, {"shot", "\x89PNG\r\n\x1a\n"}} {
		files = append(files, json.RawMessage(f.server.Ann.Do(http.MethodPost, f.path("/chat/files?name="+url.QueryEscape(file[0])), []byte(file[1])).Body))
	}
	f.post("/chat/messages", object{"files": files})
	path := f.matches(f.reaches(bench.Idle).String(), `re: file://(\S+/\.cc-web/attachments/\S+_my_notes.txt) \nThe attached file "../my notes.txt" is at /\S+_my_notes.txt\n image/png\n`)[1]
	if saved, err := os.ReadFile(path); string(saved) != "hello" {
		t.Errorf("the link leads to %q, %v", saved, err)
	}
	f.refuses("validation", http.MethodPost, "/chat/messages", object{"files": []object{{"id": "../chat.jsonl"}}})
	f.post("/chat/messages", object{"files": []object{{"id": "gone", "name": "gone.txt"}}})
	f.matches(f.reaches(bench.Idle).String(), `end: The message wasn't sent, since gone.txt can't be read`)
}

func TestTroubleIsExplained(t *testing.T) {
	for prompt, want := range map[string]string{
		"Crash": `(?s)end: Kimi has ended by itself \(exit status 3\).*\npanic: bad key \$KEY\n$`,
		"Flood": `end: Kimi was ended, since it wrote more than 1 MiB in one turn.\n$`,
		"Drone": `end: Kimi was ended, since it sent a line of more than 10 MiB.\n$`,
	} {
		t.Run(prompt, func(t *testing.T) {
			f := setUp(t, func(o *app.Options) {
				o.Extend = func(a *app.App) { a.Bench.Chats.(*chat.Chats).LimitTurns(1 << 20) }
			})
			f.server.Ann.Call(http.MethodPost, "/api/profiles", object{"name": "p", "runtime": "kimi", "env": []string{"KEY=sk-0123456789"}, "active": true}, nil)
			f.start(false).send(prompt)
			text := f.reaches(bench.Ended).String()
			f.matches(text[max(0, len(text)-1000):], want)
			f.post("/start", nil)
			f.matches(f.says("Fail"), `end: Kimi failed: Internal error\nno credit is left\n$`)
		})
	}
}

func TestARuntimeThatHangs(t *testing.T) {
	f := setUp(t, hurried(time.Minute, 100*time.Millisecond, 100*time.Millisecond)).start(false)
	f.send("Ignore me")
	f.shows("Kimi has sent nothing for")
	f.post("/chat/stop", nil)
	f.matches(f.reaches(bench.Ended).String(), `end: Kimi was ended, since it didn't stop`)
}

func TestARuntimeThatNeverStarts(t *testing.T) {
	f := setUp(t, hurried(100*time.Millisecond, time.Minute, time.Minute))
	f.write(filepath.Join(f.dir, "mute"), "")
	f.matches(f.start(false).reaches(bench.Ended).String(), `^notice: Kimi was ended, since it didn't answer within`)
}

func TestAMessageWaitsForALogin(t *testing.T) {
	f := setUp(t)
	f.write(filepath.Join(f.dir, "signed-out"), "")
	f.start(false).send("hello")
	f.matches(f.reaches(bench.Ended).String(), `^notice: Kimi needs you to sign in. Start it as a terminal`)
	f.must(os.Remove(filepath.Join(f.dir, "signed-out")))
	f.post("/start", nil)
	f.matches(f.reaches(bench.Idle).String(), `text: re: hello`)
}

func TestEachTurnIsCounted(t *testing.T) {
	f := setUp(t).start(false)
	f.says("Spend")
	f.says("Spend")
	f.post("/end", nil)
	f.post("/start", nil)
	f.says("Spend")
	f.says("Fail")
	f.server.Ann.Call(http.MethodDelete, f.path(""), nil, nil)
	if len(f.turns()) != 4 {
		t.Errorf("these outlive the chat: %+v", f.turns())
	}
	for _, turn := range f.turns() {
		if turn.Outcome == bench.Failed && (turn.Tokens != nil || turn.USD != nil) ||
			turn.Outcome != bench.Failed && (*turn.Tokens != 125 || *turn.USD != 0.25 || turn.CacheWrite != nil || turn.Model != "Small") {
			t.Errorf("got %+v", turn)
		}
	}
}
