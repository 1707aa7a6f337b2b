package sessions_test

import (
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

func TestARecordOutlivesTheServer(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t, benchtest.Inert)
	session := s.Ann.Create(bench.Session{Kind: bench.Terminal, Runtime: "shell", Dir: s.Folder("site")})
	if session.Name != "site" || s.Ann.State(session.ID) != bench.Idle {
		t.Fatalf("a new session is %+v", session)
	}
	s.Restart()
	if state := s.Ann.State(session.ID); state != bench.Ended {
		t.Fatalf("after a restart it is %s", state)
	}
	s.Ann.Call("POST", "/api/sessions/"+session.ID+"/start", nil, nil)
	if state := s.Ann.State(session.ID); state != bench.Idle {
		t.Fatalf("started again, it is %s", state)
	}
}
