package tunnel

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Ngrok runs ngrok http.
func Ngrok() sdk.Plugin { return plugin("ngrok", "An ngrok endpoint", &ngrok{}) }

type ngrok struct {
	AuthToken string `json:"auth_token,omitempty" secret:"true" jsonschema:"The account's token. ngrok.yml isn't read."`
	Domain    string `json:"domain,omitempty" jsonschema:"One that you have reserved."`
}

func (n *ngrok) plan(gateway *reefv1.TunnelRequest) (*program, error) {
	if n.AuthToken == "" {
		return nil, errors.New("it needs a token; run `host secrets set tunnel.ngrok.auth_token`")
	}
	// With inspection on, ngrok shows each request, with its bearer token, to every user of this machine.
	argv := []string{"ngrok", "http", origin(gateway), "--log=stdout", "--log-format=json", "--inspect=false"}
	if n.Domain != "" {
		argv = append(argv, "--url="+https(n.Domain))
	}
	return &program{
		Server:    &reefv1.Server{Argv: argv, Env: map[string]string{"NGROK_AUTHTOKEN": n.AuthToken}},
		ifMissing: "install ngrok's agent, in a folder on the daemon's PATH",
		scan:      scanNgrok,
	}, nil
}

func scanNgrok(line string) (string, error) {
	var record struct{ Msg, URL, Err string }
	_ = json.Unmarshal([]byte(line), &record) // Other lines say nothing of the tunnel.
	switch {
	case record.Msg == "started tunnel":
		return record.URL, nil
	case strings.Contains(record.Err, "ERR_NGROK_"):
		return "", fmt.Errorf("ngrok refused: %s", strings.Join(strings.Fields(record.Err), " "))
	}
	return "", nil
}
