package chat_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

func TestARuntimeAsksOrIsEnded(t *testing.T) {
	f := setUp(t).start(false)
	f.says("hello")
	f.matches(f.view("").Status.Mode, "^Default$")
	f.refuses("refused", http.MethodPut, "/chat/picks", object{"category": "mode", "value": "yolo"})
	f.post("/end", nil)
	f.write(filepath.Join(f.dir, "stubborn"), "")
	f.send("again")
	f.post("/start", nil)
	f.matches(f.reaches(bench.Ended).String(), `end:\nnotice: Kimi was ended, since it stays in its mode "Yolo".*\n$`)
}
