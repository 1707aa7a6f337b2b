// Package coding is the skill with which the owner's agent hands work to a coding agent in the workbench.
package coding

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"

	"github.com/reef/reef/plugins/internal/codinglink"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

var errNotRunning = errors.New("the workbench isn't running for this agent; the owner can start it with `host workbench`")

type settings struct {
	Enabled bool `json:"enabled,omitempty" default:"false" jsonschema:"Let the agent hand work to the workbench's coding agents."`
}

type startArguments struct {
	Runtime string `json:"runtime" enum:"claude,codex,agent,pi,grok,qwen,kimi,omp,antigravity,reef" jsonschema:"agent is Cursor"`
	Folder  string `json:"folder" jsonschema:"Absolute, or from the workbench's base"`
	Text    string `json:"text" jsonschema:"The whole task; the coding agent knows nothing else"`
}

func (a startArguments) request() codinglink.Request {
	return codinglink.Request{Runtime: a.Runtime, Folder: a.Folder, Text: a.Text}
}

type sayArguments struct {
	Task string `json:"task"`
	Text string `json:"text"`
}

func (a sayArguments) request() codinglink.Request {
	return codinglink.Request{Task: a.Task, Text: a.Text}
}

type answerArguments struct {
	Task     string `json:"task"`
	Question string `json:"question" jsonschema:"Its id, from coding_status"`
	Allow    bool   `json:"allow"`
}

func (a answerArguments) request() codinglink.Request {
	return codinglink.Request{Task: a.Task, Question: a.Question, Allow: a.Allow}
}

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        codinglink.Plugin,
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Hands coding tasks to the workbench",
		Permissions: manifest.Permissions{Data: true},
		Config:      new(settings), ConfigTable: "coding", ConfigNeeds: []string{"enabled"},
		// A socket's whole path may be longer than the kernel takes.
		Start: func(_ context.Context, env sdk.Env) error { return os.Chdir(env.DataDir) },
		Tools: []sdk.Tool{
			approved[startArguments](codinglink.Start, "Start a coding agent on a task in a folder. It returns at once, and the owner gets a message when the task ends or asks."),
			approved[sayArguments](codinglink.Say, "Send a further message to a coding task."),
			approved[answerArguments](codinglink.Answer, "Pass on the owner's answer to a coding task's request for permission."),
			sdk.NewTool(sdk.ToolInfo{
				Name:        "coding_status",
				Description: "List coding tasks with their results and open questions, and the runtimes and folders used lately.",
				Effect:      manifest.Reads, Private: true, Outside: true, Repeatable: true,
			}, func(ctx context.Context, _ *sdk.Call, _ struct{}) (string, error) {
				return send(ctx, codinglink.Status, codinglink.Request{})
			}),
		},
	}
}

// approved makes a tool that does only what the workbench has just described to the owner.
// Where a preview fails, the host shows the bare arguments instead, and an answer to those is no consent.
func approved[A interface{ request() codinglink.Request }](action, description string) sdk.Tool {
	type preview struct {
		text string
		err  error
	}
	type call struct {
		conversation string
		request      codinglink.Request
	}
	var mu sync.Mutex
	previews := map[call]preview{}
	info := sdk.ToolInfo{Name: "coding_" + action, Description: description, Effect: manifest.Runs, Private: true, AlwaysAsks: true}
	return sdk.NewPreviewedTool(info, func(ctx context.Context, c *sdk.Call, args A) (string, error) {
		key := call{c.Conversation, args.request()}
		mu.Lock()
		shown, ok := previews[key]
		delete(previews, key)
		mu.Unlock()
		if !ok {
			return "", errors.New("nothing was done, since the owner wasn't shown what would be; call it again")
		} else if shown.err != nil {
			return "", shown.err
		}
		key.request.Approved = shown.text
		return send(ctx, action, key.request)
	}, func(ctx context.Context, c *sdk.Call, args A) (string, error) {
		text, err := send(ctx, action, args.request())
		mu.Lock()
		defer mu.Unlock()
		previews[call{c.Conversation, args.request()}] = preview{text, err}
		return text, err
	})
}

func send(ctx context.Context, action string, asked codinglink.Request) (string, error) {
	token, err := os.ReadFile(codinglink.Token)
	if err != nil {
		return "", errNotRunning
	}
	body, _ := json.Marshal(asked) // It is plain data.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://workbench/"+action, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+string(token))
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", codinglink.Socket)
	}}
	response, err := transport.RoundTrip(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return "", errNotRunning
	} else if err != nil {
		return "", fmt.Errorf("the workbench didn't answer, so check with coding_status what was done: %w", err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(string(bytes.TrimSpace(text)))
	}
	return string(text), err
}
