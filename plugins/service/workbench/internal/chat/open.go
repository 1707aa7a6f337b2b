package chat

import (
	"fmt"
	"time"

	"github.com/coder/acp-go-sdk"
)

// opened is the answer to session/new, load, resume and set_config_option.
type opened struct {
	SessionID     acp.SessionId             `json:"sessionId"`
	ConfigOptions []acp.SessionConfigOption `json:"configOptions"`
	// Models is how runtimes listed them before there were options.
	Models *struct {
		CurrentModelID  string
		AvailableModels []struct{ ModelID, Name string }
	} `json:"models"`
	Modes *struct {
		CurrentModeID  string
		AvailableModes []struct{ ID, Name string }
	} `json:"modes"`
}

// hurry ends the agent unless the result is called in time.
func (a *agent) hurry() (done func() bool) {
	limit := a.chats.patience.start
	return time.AfterFunc(limit, func() {
		a.kill(a.withNoise(problem("%s was ended, since it didn't answer within %v. If it waits for you to sign in, do that in a terminal.", a.name, limit)))
	}).Stop
}

// open greets the runtime, and takes the conversation up where it was left.
func (a *agent) open() error {
	defer a.hurry()()
	hello, err := acp.SendRequest[acp.InitializeResponse](a.conn, a.life, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion:    acp.ProtocolVersionNumber,
		ClientInfo:         &acp.Implementation{Name: "reef-workbench", Version: "0.1.0"},
		ClientCapabilities: acp.ClientCapabilities{Session: &acp.ClientSessionCapabilities{Notices: &acp.NoticeCapabilities{}}},
	})
	if err != nil {
		return a.explain(err)
	} else if hello.ProtocolVersion != acp.ProtocolVersionNumber {
		return problem("%s speaks version %d of ACP, and the workbench version %d.", a.name, hello.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	a.can = hello.AgentCapabilities
	a.mu.Lock()
	native := acp.SessionId(a.native)
	a.mu.Unlock()
	if native == "" {
		return a.converse(acp.AgentMethodSessionNew, "")
	}
	return a.resume(native)
}

func (a *agent) resume(native acp.SessionId) error {
	why := "It can't take up an earlier conversation."
	for _, way := range []struct {
		offered bool
		method  string
	}{{a.can.SessionCapabilities.Resume != nil, acp.AgentMethodSessionResume}, {a.can.LoadSession, acp.AgentMethodSessionLoad}} {
		if !way.offered {
			continue
		}
		err := a.converse(way.method, native)
		if err == nil || a.life.Err() != nil || isLogin(err) {
			return err
		}
		why = err.Error()
	}
	if err := a.converse(acp.AgentMethodSessionNew, ""); err != nil {
		return err
	}
	a.warn("%s starts anew, and knows nothing of what is above. %s", a.name, why)
	return nil
}

// converse opens a conversation: a new one, if it has no id.
func (a *agent) converse(method string, id acp.SessionId) error {
	params := map[string]any{"cwd": a.session.Dir, "mcpServers": []any{}}
	if id != "" {
		params["sessionId"] = id
	}
	a.mu.Lock()
	a.ready, a.replaying = false, id != ""
	a.touch()
	a.mu.Unlock()
	answer, err := acp.SendRequest[opened](a.conn, a.life, method, params)
	if err != nil {
		return a.explain(err)
	}
	if id == "" {
		id = answer.SessionID
	}
	if id == "" || len(id) > 1<<10 {
		return problem("%s gave the conversation no id that can be used.", a.name)
	}
	a.mu.Lock()
	a.id, a.replaying = id, false
	a.offer(answer)
	a.mu.Unlock()
	a.applyPicks()
	if err := a.makeAsk(); err != nil {
		a.kill(err) // No other way of opening it is to be tried.
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ready = true
	a.announce()
	return nil
}

// clear goes on in a new conversation.
func (a *agent) clear() error {
	defer a.hurry()()
	return a.converse(acp.AgentMethodSessionNew, "")
}

func (a *agent) warn(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.log.add(event{Kind: kindNotice, Tone: "warn", Text: fmt.Sprintf(format, args...)})
}
