// Package sdk is what the author of a Reef plugin imports.
//
// Describe the plugin as a [Plugin] and pass it to [Main]. The program then
// serves the host, and prints its own plugin.toml when run with "manifest".
//
// The same source builds as a process and, with GOOS=wasip1 GOARCH=wasm, as a module,
// if it reaches the world only through [Env] and [Path].
package sdk

import (
	"context"
	"net/http"

	"github.com/reef/reef/proto/manifest"
)

// Plugin describes a plugin. Set the fields that belong to its Kind.
type Plugin struct {
	Name        string
	Kind        manifest.Kind
	Version     string
	Description string
	Permissions manifest.Permissions

	// Config points to a struct that receives the plugin's settings before Start.
	// Its schema is derived as [schema.For] describes.
	Config any
	// ConfigTable names its table in config.toml, if not the usual one.
	ConfigTable string
	// ConfigEnv names the variables that stand in for a missing secret. Only a bundled plugin may.
	ConfigEnv map[string][]string
	// ConfigNeeds names the settings without which its tools are off, as [manifest.Config] describes.
	ConfigNeeds []string
	// DataFormat numbers the layout of what a process keeps in its private folder and its store, from 1, which zero stands for too.
	// Raise it when an earlier version could no longer use those: that one is then refused before it starts.
	DataFormat int
	// Start prepares the plugin. The context ends when Start returns.
	// There is no Stop: the process may be killed whenever no call is running,
	// so whatever must last has to be written before a call returns.
	Start func(context.Context, Env) error

	// Tools are a skill's or a board's.
	Tools []Tool
	// Toolbox offers tools that depend on the settings. Only a bundled plugin may have one.
	Toolbox Toolbox

	// Transport makes a board run once for each configured one. Config must then point to a [manifest.Peripheral].
	Transport manifest.Transport

	// Provider reaches the services in Presets.
	Provider Provider
	Presets  []manifest.Preset

	// Memory is a memory plugin's backend.
	Memory Memory

	// Channel is a chat service with these Terms, unless its settings choose one of Modes.
	Channel Channel
	Terms   manifest.ChannelTerms
	Modes   []manifest.ChannelMode

	// Commands are a service's.
	Commands []Subcommand

	// Web answers Routes, which a service or a channel may have.
	Web    http.Handler
	Routes []manifest.Route

	// A service may have one of these roles.
	Listener    Listener
	Tunnel      Tunnel
	Exporter    Exporter
	Transcriber Transcriber
	Speaker     Speaker
	Renewer     Renewer
}
