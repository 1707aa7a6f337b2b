// Package manifest defines plugin.toml, the file from which the host learns
// everything about a plugin without starting it.
package manifest

import "slices"

const (
	// FileName is the manifest's name in a plugin's folder.
	FileName = "plugin.toml"
	// Protocol is the newest version of the plugin protocol. Adding a field or a method keeps the number.
	Protocol = 1
)

// Kind says which service a plugin provides.
type Kind string

// The six kinds of plugin.
const (
	Provider Kind = "provider"
	Channel  Kind = "channel"
	Memory   Kind = "memory"
	Skill    Kind = "skill"
	Board    Kind = "board"
	Service  Kind = "service"
)

// Runtime says how a plugin is run.
type Runtime string

// The two runtimes.
const (
	Process Runtime = "process"
	WASM    Runtime = "wasm"
)

// Manifest is the content of plugin.toml.
type Manifest struct {
	Name        string  `toml:"name"`
	Kind        Kind    `toml:"kind"`
	Version     string  `toml:"version"`
	Description string  `toml:"description,omitempty"`
	Protocol    int     `toml:"protocol"`
	Runtime     Runtime `toml:"runtime"`
	// Exec is the program or the WASM module, relative to the plugin's folder, and its arguments.
	Exec []string `toml:"exec"`

	Config      Config      `toml:"config,omitempty"`
	Permissions Permissions `toml:"permissions,omitempty"`
	Tools       []Tool      `toml:"tools,omitempty"`
	// Dynamic says that the plugin lists further tools once it has its settings. Only a bundled one may.
	Dynamic  bool          `toml:"dynamic,omitempty"`
	Presets  []Preset      `toml:"presets,omitempty"`
	Channel  ChannelTerms  `toml:"channel,omitempty"`
	Modes    []ChannelMode `toml:"modes,omitempty"`
	Commands []Command     `toml:"commands,omitempty"`
	Routes   []Route       `toml:"routes,omitempty"`
	// Transport is what a board plugin drives, if anything.
	Transport Transport `toml:"transport,omitempty"`
	// Vectors says that a memory backend keeps embeddings, and ranks by them.
	Vectors bool `toml:"vectors,omitempty"`
	// Role is what a service does for the daemon, if anything.
	Role Role `toml:"role,omitempty"`
}

// Config describes a plugin's settings.
type Config struct {
	// Table is the dotted name of its table in config.toml, if not the usual one.
	Table string `toml:"table,omitempty"`
	// Schema is a JSON Schema. A property with "writeOnly": true is a secret.
	Schema string `toml:"schema,omitempty"`
	// Env names, for a secret that the file lacks, the variables that may hold it. One with a prefix of the host's,
	// such as REEF_, outranks the file. Only a bundled plugin may.
	Env map[string][]string `toml:"env,omitempty,inline"`
	// Needs names the settings without which its tools are off: "enabled", which must then be true, and secrets.
	Needs []string `toml:"needs,omitempty"`
}

// ConfigTable is the dotted name of the table that holds the plugin's settings.
func (m *Manifest) ConfigTable() string {
	switch {
	case m.Config.Table != "":
		return m.Config.Table
	case m.Kind == Channel:
		return "channels_config." + m.Name
	default:
		return "plugins." + m.Name
	}
}

// Permissions is what a plugin asks for. It gets nothing else.
type Permissions struct {
	// Network lets a process reach other machines. The kernel can't tell them apart.
	Network bool `toml:"network,omitempty"`
	// Hosts are those that a module may reach: "api.example.com", "*.example.com", "*" for any
	// public one, or "{key}" for the host and port of the URL in one of its settings.
	Hosts []string `toml:"hosts,omitempty"`
	// Secrets are the secret settings that a module may have sent for it. It can never read them.
	Secrets []SecretUse `toml:"secrets,omitempty,inline"`
	// Folders are those that it may use, apart from the roots.
	Folders []Folder `toml:"folders,omitempty,inline"`
	// MemoryMB is a module's memory, if it needs more than DefaultMemoryMB.
	MemoryMB int `toml:"memory_mb,omitempty"`
	// Data gives a process a private folder that lasts, and a module a key-value store.
	Data bool `toml:"data,omitempty"`
	// Roots is its access to the workspace and the other allowed roots.
	Roots Access `toml:"roots,omitempty"`
	// Workspace lets a bundled memory backend change the workspace, where it keeps the owner's core entries in MEMORY.md.
	Workspace bool `toml:"workspace,omitempty"`
	// Datasheets lets a process read the folders of datasheets. The tools of a skill with it are off without a board and such a folder.
	Datasheets bool `toml:"datasheets,omitempty"`
	// Host names the methods of the Host service that it calls.
	Host []string `toml:"host,omitempty"`
	// Control names the methods of the Control service that it calls.
	Control []string `toml:"control,omitempty"`
}

// The memory of a module, unless it asks for more, and the most that it may ask for.
const (
	DefaultMemoryMB = 128
	MaxMemoryMB     = 2048
)

// SecretUse lets a secret setting be sent to some of the plugin's Hosts.
type SecretUse struct {
	Name  string   `toml:"name"`
	Hosts []string `toml:"hosts"`
}

// Folder is one that a plugin asks for.
type Folder struct {
	// Path is absolute, starts with ~/, or is "{key}" for the value of one of its settings.
	Path   string `toml:"path"`
	Access Access `toml:"access"`
	// OfFile says that Path names a file, such as a database, and asks for the folder that holds it.
	OfFile bool `toml:"of_file,omitempty"`
}

// Access is a right to files.
type Access string

// The rights to files. Write includes Read.
const (
	Read  Access = "read"
	Write Access = "write"
)

// Effect is the most that a tool can do.
type Effect string

// The effects. Only Reads is free of side effects.
const (
	Reads  Effect = "reads"
	Writes Effect = "writes"
	Runs   Effect = "runs"
	Sends  Effect = "sends"
)

// Tool describes one tool of a skill or a board.
type Tool struct {
	Name        string `toml:"name"`
	Description string `toml:"description"`
	Effect      Effect `toml:"effect"`
	// Parameters is the JSON Schema of its arguments.
	Parameters string `toml:"parameters,omitempty"`
	// Everyday tools are always offered to the model. It loads the others when it needs them.
	Everyday bool `toml:"everyday,omitempty"`
	// Repeatable says that the same call may give another result even though the agent changed nothing.
	Repeatable bool `toml:"repeatable,omitempty"`
	// Previews says that the plugin can describe a call before making it.
	Previews bool `toml:"previews,omitempty"`
	// Outside says that its results hold text from strangers, such as a web page.
	Outside bool `toml:"outside,omitempty"`
	// Private keeps the tool to the owner, outside groups. Nobody else is told of it, or may call it.
	Private bool `toml:"private,omitempty"`
	// AlwaysAsks has each call put to the owner, at every level, and no answer remembered.
	AlwaysAsks bool `toml:"always_asks,omitempty"`

	// Paths, Commands and URLs name the arguments that the policy must judge as such.
	Paths    []string `toml:"paths,omitempty"`
	Commands []string `toml:"commands,omitempty"`
	URLs     []string `toml:"urls,omitempty"`
	// Network names a boolean argument that asks for network access for the commands.
	Network string `toml:"network,omitempty"`
	// ReadsWhen lists values of arguments. A call that has any of them only reads, whatever Effect says.
	ReadsWhen map[string][]string `toml:"reads_when,omitempty,inline"`
	// Saves names the one of Paths that is a file to write if it is given, even by a call that otherwise only reads.
	Saves string `toml:"saves,omitempty"`
}

// EffectOf is the effect of one call. text gives an argument's value, or "" if it is missing or no string.
func (t *Tool) EffectOf(text func(argument string) string) Effect {
	for name, values := range t.ReadsWhen {
		if slices.Contains(values, text(name)) {
			if t.Saves != "" && text(t.Saves) != "" {
				return Writes
			}
			return Reads
		}
	}
	return t.Effect
}

// Preset is one model service that a provider can reach.
type Preset struct {
	// ID is the value of default_provider. "ID:URL" selects the preset with another base URL.
	ID      string   `toml:"id"`
	Title   string   `toml:"title"`
	Aliases []string `toml:"aliases,omitempty"`
	// URL is the base URL. It is empty if the user must give one.
	URL string `toml:"url,omitempty"`
	// URLEnv names a variable that replaces URL.
	URLEnv string `toml:"url_env,omitempty"`
	// KeyEnv names the variables that may hold the key, in order.
	KeyEnv      []string `toml:"key_env,omitempty"`
	KeyOptional bool     `toml:"key_optional,omitempty"`
	// Model is used when the user names none. If it is empty too, the service's first model is.
	Model string `toml:"model,omitempty"`
	// Local says that the service runs on the user's machine and costs nothing.
	Local bool `toml:"local,omitempty"`
	// Detect lets the host choose this preset when none is configured:
	// if the first of KeyEnv is set or, for a local one, if it answers.
	Detect bool `toml:"detect,omitempty"`
	// Rank puts a preset ahead of others in detection: 1 is first, and those without a rank are last.
	Rank int `toml:"rank,omitempty"`
	// Options are further settings, each with the variables that may hold it.
	Options []Option `toml:"options,omitempty,inline"`
	// Blind says that none of its models takes images.
	Blind bool `toml:"blind,omitempty"`
	// Priced says that the plugin knows prices of this service's models.
	Priced bool `toml:"priced,omitempty"`
}

// Option is a setting that a model service needs beyond a key and an address.
type Option struct {
	Name   string   `toml:"name"`
	Env    []string `toml:"env,omitempty"`
	Secret bool     `toml:"secret,omitempty"`
	// URL is the base URL if the user gives none, with the option's value, a part of a host's name, in place of the *.
	URL string `toml:"url,omitempty"`
	// Model says that the value names the default model.
	Model bool `toml:"model,omitempty"`
}

// Route is a path of the gateway that a service or a channel answers.
type Route struct {
	// Path is exact or, if it ends in a slash and isn't just that, a prefix.
	Path string `toml:"path"`
	// Open says that the gateway asks for no token: the plugin checks a signature, or has nothing to hide.
	Open bool `toml:"open,omitempty"`
	// MaxBodyKB is the largest request, if it needs more than the gateway's usual limit.
	MaxBodyKB int `toml:"max_body_kb,omitempty"`
	// Manages says that it changes how Reef behaves, so a method other than GET needs a token even where gateway.require_pairing is off.
	Manages bool `toml:"manages,omitempty"`
	// Unmetered says which requests don't count against the caller's rate.
	Unmetered Unmetered `toml:"unmetered,omitempty"`
	// NestedErrors has the gateway's own refusals read {"error": {"message": TEXT}} in place of {"error": TEXT}.
	NestedErrors bool `toml:"nested_errors,omitempty"`
}

// Unmetered is a class of requests. Only a bundled plugin's route may name one.
type Unmetered string

// The classes. UnmeteredReads are GET and HEAD.
const (
	UnmeteredReads Unmetered = "reads"
	UnmeteredAll   Unmetered = "all"
)

// Role is a job that the daemon gives to a service.
type Role string

// The roles.
const (
	// Tunnel runs while tunnel.provider names it.
	Tunnel Role = "tunnel"
	// Exporter runs while observability.backend names it.
	Exporter Role = "exporter"
	// Transcriber and Speaker are used while their settings have enabled = true.
	Transcriber Role = "transcriber"
	Speaker     Role = "speaker"
	// Listener runs while its settings have enabled = true, for the active agent.
	Listener Role = "listener"
	// Renewer renews the tokens in key profiles. Only a bundled one is used.
	Renewer Role = "renewer"
)

// Command is a subcommand that a service adds. It runs with the user's terminal.
type Command struct {
	Name    string `toml:"name"`
	Summary string `toml:"summary"`
}

// ResolvedPath replaces a path argument in a call, once the policy has allowed it.
type ResolvedPath struct {
	// Root is the allowed folder that holds the path.
	Root string `json:"root"`
	// Relative leads from Root to the path. It is slash-separated, and passes through no link.
	Relative string `json:"relative"`
	// Name is how to show the path to the model.
	Name string `json:"name"`
	// Hidden lists what a tool must leave out below the path, relative to it.
	Hidden []string `json:"hidden,omitempty"`
}
