// Package lucid keeps memories in SQLite, and shares the owner's with the lucid program of lucid-memory.
package lucid

import (
	"context"
	"path/filepath"

	"github.com/reef/reef/plugins/memory/sqlite"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

type settings struct {
	Cmd               string   `json:"cmd,omitempty" default:"lucid" jsonschema:"The program."`
	Budget            int      `json:"budget,omitempty" default:"200" min:"1" jsonschema:"Tokens that it may answer with."`
	LocalHitThreshold int      `json:"local_hit_threshold,omitempty" default:"3" min:"1" jsonschema:"It is asked when fewer entries are relevant."`
	RecallTimeoutMs   int      `json:"recall_timeout_ms,omitempty" default:"500" min:"1" max:"10000" jsonschema:"How long a search may take."`
	StoreTimeoutMs    int      `json:"store_timeout_ms,omitempty" default:"800" min:"1" max:"10000" jsonschema:"How long storing may take."`
	FailureCooldownMs int      `json:"failure_cooldown_ms,omitempty" default:"15000" min:"0" max:"86400000" jsonschema:"How long it is left alone after a failure."`
	Write             []string `json:"write,omitempty" default:"~/.lucid" jsonschema:"The folders that it may change."`
	Read              []string `json:"read,omitempty" default:"~/.bun" jsonschema:"The folders that it may read."`
	Network           bool     `json:"network,omitempty" default:"true" jsonschema:"Let it reach its own embedding service."`
}

// Plugin describes the plugin.
func Plugin() sdk.Plugin {
	m := &memory{}
	return sdk.Plugin{
		Name:        "lucid",
		Kind:        manifest.Memory,
		Version:     "0.1.0",
		Description: "Keeps memories in SQLite, and shares them with lucid-memory.",
		Permissions: manifest.Permissions{Data: true, Host: []string{"Attach"}},
		Config:      &m.lucid.settings,
		Memory:      m,
		Start: func(_ context.Context, env sdk.Env) (err error) {
			m.store, err = sqlite.Open(env.DataDir)
			m.lucid.env, m.forgotten = env, graveyard(filepath.Join(env.DataDir, "forgotten"))
			return err
		},
	}
}
