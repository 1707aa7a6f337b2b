package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/pause"
)

const (
	codeAuthRequired = -32000
	// maxNoise is how much of a runtime's own complaints is shown.
	maxNoise = 2 << 10
)

// errTold ends an agent whose turn has already said why.
var errTold = errors.New("the chat says why")

// problem is an error in whole sentences, for the owner to read in the chat.
func problem(format string, args ...any) error { return fmt.Errorf(format, args...) }

// loginError is the problem of a runtime that wants its user to sign in.
type loginError struct{ error }

func isLogin(err error) bool { return errors.As(err, new(loginError)) }

// explain turns a request's failure into a problem. If the process is gone, that is the cause.
func (a *agent) explain(err error) error {
	said := err.Error()
	if strings.Contains(said, syscall.EPIPE.Error()) || strings.Contains(said, "peer disconnected") { // Its exit, which says more, is about to be noticed.
		_ = pause.For(a.life, 5*time.Second)
	}
	if a.life.Err() != nil {
		return context.Cause(a.life)
	}
	refused, ok := errors.AsType[*acp.RequestError](err)
	if ok {
		var data struct{ Details, Error, Message string }
		_ = json.Unmarshal(refused.Data, &data) // It may be anything.
		said = strings.TrimSpace(refused.Message + "\n" + data.Details + data.Error + data.Message)
	}
	said = clip(a.redact(said), maxNoise)
	if ok && refused.Code == codeAuthRequired {
		return loginError{problem("%s needs you to sign in. Start it as a terminal and sign in there, and then resume this chat.\n%s", a.name, said)}
	}
	return problem("%s failed: %s", a.name, said)
}

// withNoise adds the last that the runtime printed.
func (a *agent) withNoise(err error) error {
	noise := strings.TrimSpace(a.redact(ansi.Strip(a.noise.String())))
	if noise == "" {
		return err
	}
	return problem("%v It last printed:\n%s", err, strings.ToValidUTF8(noise[max(0, len(noise)-maxNoise):], ""))
}

// redact hides the values of a profile's variables. A short one is no secret, and would be found all over.
func (a *agent) redact(text string) string {
	for _, pair := range a.launch.Env {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= 8 {
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}
	return text
}

// tail keeps the end of what is written to it: more than is shown, so that no secret there is cut in two.
type tail struct {
	mu   sync.Mutex
	last []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 8 * maxNoise
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, p[max(0, len(p)-most):]...)
	t.last = t.last[max(0, len(t.last)-most):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.last)
}

// clip says so where it cuts.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(text[:most], ""), len(text)-most)
}
