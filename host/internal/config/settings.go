// Package config locates, reads, checks and patches config.toml.
package config

import "github.com/reef/reef/proto/manifest"

// Settings are the host's own keys. The tags are the schema: see schema.For.
type Settings struct {
	Format              int               `json:"format" default:"1" min:"1" jsonschema:"The version of this file's layout. A Reef that knows only earlier ones refuses the file."`
	DefaultProvider     string            `json:"default_provider" default:"openrouter" jsonschema:"A provider's id, or custom:URL. When unset, Reef looks for a key in the environment or a local server."`
	DefaultModel        string            `json:"default_model" jsonschema:"The model. When unset, the provider's default."`
	DefaultTemperature  float64           `json:"default_temperature" default:"0.7" min:"0" max:"2" jsonschema:"Sampling temperature."`
	APIKey              string            `json:"api_key" secret:"true" jsonschema:"The key for default_provider."`
	APIURL              string            `json:"api_url" jsonschema:"Replaces the provider's base URL."`
	APIPath             string            `json:"api_path" jsonschema:"Replaces /chat/completions."`
	ExtraHeaders        map[string]string `json:"extra_headers" secret:"true" jsonschema:"Headers for each request to the provider."`
	ProviderTimeoutSecs int               `json:"provider_timeout_secs" default:"120" min:"1" max:"86400" jsonschema:"How long the provider may stay silent."`
	UserTimezone        string            `json:"user_timezone" jsonschema:"An IANA zone. When unset, the machine's."`
	Owner               []string          `json:"owner" jsonschema:"The owner's chat identities, as channel:id."`
	Envs                map[string]string `json:"envs" secret:"true" jsonschema:"Variables for commands. Their values are masked in all output."`
	ShowToolDetails     bool              `json:"show_tool_details" default:"true" jsonschema:"In chats, show what a tool is called with, and why it failed."`
	Language            string            `json:"language" default:"en" enum:"en,zh,ru" jsonschema:"The language of the prompt files' templates."`
	ActiveAgent         string            `json:"active_agent" default:"default" jsonschema:"The agent that is meant where none is named: default, or a profile's id."`

	Identity    Identity    `json:"identity"`
	Agent       Agent       `json:"agent"`
	Memory      Memory      `json:"memory"`
	Multimodal  Multimodal  `json:"multimodal"`
	Skills      Skills      `json:"skills"`
	Reliability Reliability `json:"reliability"`
	Autonomy    Autonomy    `json:"autonomy"`
	Security    Security    `json:"security"`
	Runtime     Runtime     `json:"runtime"`
	Cost        Cost        `json:"cost"`
	Secrets     Secrets     `json:"secrets"`

	Storage StorageTable `json:"storage"`

	Hardware    manifest.Hardware `json:"hardware"`
	Peripherals Peripherals       `json:"peripherals"`

	ModelProviders      map[string]ModelProvider `json:"model_providers"`
	ModelRoutes         []ModelRoute             `json:"model_routes"`
	EmbeddingRoutes     []EmbeddingRoute         `json:"embedding_routes"`
	QueryClassification QueryClassification      `json:"query_classification"`
	Agents              map[string]SubAgent      `json:"agents" jsonschema:"Sub-agents to delegate to, by name."`

	ChannelsConfig ChannelsConfig `json:"channels_config"`
	Proxy          Proxy          `json:"proxy"`
	Gateway        Gateway        `json:"gateway"`
	Tunnel         Tunnel         `json:"tunnel"`
	Cron           Cron           `json:"cron"`
	Scheduler      Scheduler      `json:"scheduler"`
	Heartbeat      Heartbeat      `json:"heartbeat"`
	Observability  Observability  `json:"observability"`
	Retention      Retention      `json:"retention" jsonschema:"How long the daemon keeps what would otherwise pile up."`
}

// Agent is the [agent] table.
type Agent struct {
	CompactContext      bool     `json:"compact_context" jsonschema:"For small models: cut each prompt file at 6,000 characters instead of 20,000."`
	MaxToolIterations   int      `json:"max_tool_iterations" default:"10" min:"0" jsonschema:"Rounds of tool calls for one message. 0 means 10."`
	MaxHistoryMessages  int      `json:"max_history_messages" default:"50" min:"1" jsonschema:"Messages that the model sees when a turn starts. The journal keeps all."`
	ParallelTools       bool     `json:"parallel_tools" default:"true" jsonschema:"Run calls that only read at the same time."`
	ToolDispatcher      string   `json:"tool_dispatcher" default:"auto" enum:"auto,native,text,xml" jsonschema:"How tools are offered: natively, in text (xml is the same), or natively until a model refuses them."`
	ToolCallDedupExempt []string `json:"tool_call_dedup_exempt" jsonschema:"Tools that may be called again with the same arguments."`
	MaxInputLength      int      `json:"max_input_length" default:"131072" min:"1000" max:"100000000" jsonschema:"The model's context window, in tokens. Tool output is cut shorter as it fills."`
	MaxOutputTokens     int      `json:"max_output_tokens" default:"16384" min:"1" max:"10000000" jsonschema:"The longest reply from a model that has a price, which is how a call's cost is bounded."`
	MaxToolOutput       int      `json:"max_tool_output" default:"32768" min:"512" max:"8388608" jsonschema:"Bytes of one tool result. Longer output loses its middle."`
	ToolTimeoutSecs     int      `json:"tool_timeout_secs" default:"120" min:"1" max:"86400" jsonschema:"How long a tool may take, apart from its commands and from waiting for approval."`
	MaxCommandSecs      int      `json:"max_command_secs" default:"3600" min:"1" max:"604800" jsonschema:"The most time that a command may ask for."`
}

// Autonomy is the [autonomy] table.
type Autonomy struct {
	Level                        string   `json:"level" default:"supervised" enum:"read_only,readonly,supervised,full" jsonschema:"read_only changes nothing; supervised asks before risky steps; full doesn't ask for medium risk."`
	WorkspaceOnly                bool     `json:"workspace_only" default:"true" jsonschema:"Refuse paths outside the workspace and allowed_roots. When false, ask whether their folder may become a root."`
	AllowedCommands              []string `json:"allowed_commands" default:"git,npm,cargo,ls,cat,grep,find,echo,pwd,wc,head,tail,date" jsonschema:"Program names, paths or *. When unset, others are asked about; a written list is final."`
	ForbiddenPaths               []string `json:"forbidden_paths" default:"/etc,/root,/home,/usr,/bin,/sbin,/lib,/opt,/boot,/dev,/proc,/sys,/var,/tmp,~/.ssh,~/.gnupg,~/.aws,~/.config" jsonschema:"Paths that tools never reach, unless a root lies at or below them."`
	AllowedRoots                 []string `json:"allowed_roots" jsonschema:"Further folders that tools may use: absolute, ~/... or relative to the workspace."`
	MaxActionsPerHour            int      `json:"max_actions_per_hour" default:"20" min:"1" jsonschema:"Tool calls with side effects in any 60 minutes. Reads are free."`
	MaxCostPerDayCents           int      `json:"max_cost_per_day_cents" default:"500" min:"0" jsonschema:"Spend on models in a day, in US cents."`
	RequireApprovalForMediumRisk bool     `json:"require_approval_for_medium_risk" default:"true" jsonschema:"At the supervised level, ask before medium-risk steps."`
	BlockHighRiskCommands        bool     `json:"block_high_risk_commands" default:"true" jsonschema:"Refuse commands that harm the machine. When false, ask each time."`
	AutoApprove                  []string `json:"auto_approve" jsonschema:"Tools that skip the questions about medium risk and unlisted programs."`
	AlwaysAsk                    []string `json:"always_ask" jsonschema:"Tools that need approval each time, at every level."`
	ApprovalTimeoutSecs          int      `json:"approval_timeout_secs" default:"600" min:"1" max:"604800" jsonschema:"How long a question stays open. Then the answer is no."`
	GuestTools                   []string `json:"guest_tools" default:"memory_store,memory_recall,memory_forget,get_current_time" jsonschema:"The only tools of people whom an allow-list admits by *."`
	DeniedTools                  []string `json:"denied_tools" jsonschema:"Tools that nobody may use."`
	NonCLIExcludedTools          []string `json:"non_cli_excluded_tools" jsonschema:"Tools that work only from the terminal."`
	ShellEnvPassthrough          []string `json:"shell_env_passthrough" jsonschema:"Variables of the host that commands also get."`
}

// Security is the [security] table.
type Security struct {
	OTP     OTP     `json:"otp"`
	Estop   Estop   `json:"estop"`
	Sandbox Sandbox `json:"sandbox"`
}

// OTP is the [security.otp] table.
type OTP struct {
	Enabled               bool     `json:"enabled" jsonschema:"Require a one-time code for gated actions and domains."`
	Method                string   `json:"method" default:"totp" enum:"totp,pairing,cli-prompt" jsonschema:"An authenticator app, a code printed by host otp code, or a confirmation at this machine's terminal."`
	TokenTTLSecs          int      `json:"token_ttl_secs" default:"30" min:"1" max:"86400" jsonschema:"The TOTP time step."`
	CacheValidSecs        int      `json:"cache_valid_secs" default:"300" min:"1" max:"31536000" jsonschema:"How long an accepted code keeps the gate open."`
	GatedActions          []string `json:"gated_actions" default:"shell,file_write,browser_open,browser,memory_forget" jsonschema:"Tools that need a code. shell covers every tool that runs a command, and file_write every tool that writes a file."`
	GatedDomains          []string `json:"gated_domains" jsonschema:"Domains that need a code. * matches any characters."`
	GatedDomainCategories []string `json:"gated_domain_categories" enum:"banking,medical,government,identity_providers" jsonschema:"Built-in sets of domains that need a code."`
}

// Estop is the [security.estop] table.
type Estop struct {
	Enabled            bool   `json:"enabled" jsonschema:"Accepted for ZeroClaw's files. The emergency stop always works."`
	StateFile          string `json:"state_file" default:"estop-state.json" jsonschema:"Where the stop is recorded: absolute, ~/... or relative to the home."`
	RequireOTPToResume bool   `json:"require_otp_to_resume" default:"true" jsonschema:"Resuming takes a code or, where none is enrolled, a confirmation at the terminal."`
}

// Sandbox is the [security.sandbox] table.
type Sandbox struct {
	Enabled bool `json:"enabled" default:"true" jsonschema:"Have the kernel confine commands. Plugins are confined either way."`
}

// Runtime is the [runtime] table.
type Runtime struct {
	Kind             string `json:"kind" default:"native" enum:"native,docker" jsonschema:"Where commands run. docker uses Docker or Podman."`
	ReasoningEnabled *bool  `json:"reasoning_enabled,omitempty" jsonschema:"Ask the model to think first, or not to. When unset, the service decides."`
	Docker           Docker `json:"docker"`
}

// Docker is the [runtime.docker] table.
type Docker struct {
	Image                 string   `json:"image" default:"alpine:3.20" jsonschema:"The image of each command's container."`
	Network               string   `json:"network" default:"none" jsonschema:"The network of a command that was allowed one."`
	MemoryLimitMB         int      `json:"memory_limit_mb" default:"512" min:"0" jsonschema:"0 for no limit."`
	CPULimit              float64  `json:"cpu_limit" default:"1" min:"0" jsonschema:"In cores. 0 for no limit."`
	ReadOnlyRootfs        bool     `json:"read_only_rootfs" default:"true" jsonschema:"Mount the image read-only."`
	MountWorkspace        bool     `json:"mount_workspace" default:"true" jsonschema:"Mount the working folder."`
	AllowedWorkspaceRoots []string `json:"allowed_workspace_roots" jsonschema:"Only folders under these may be mounted. Empty allows any."`
}

// Cost is the [cost] table.
type Cost struct {
	Enabled         bool             `json:"enabled" jsonschema:"Enforce the daily and monthly limits. Spend is recorded either way."`
	DailyLimitUSD   float64          `json:"daily_limit_usd" default:"10" min:"0" jsonschema:"Spend in a calendar day."`
	MonthlyLimitUSD float64          `json:"monthly_limit_usd" default:"100" min:"0" jsonschema:"Spend in a calendar month."`
	WarnAtPercent   int              `json:"warn_at_percent" default:"80" min:"1" max:"100" jsonschema:"Warn once a day when this share of a limit is spent."`
	AllowOverride   bool             `json:"allow_override" jsonschema:"Let --override pass the limits."`
	Prices          map[string]Price `json:"prices" jsonschema:"By model, or by provider/model. They replace the built-in prices."`
}

// Price is a model's price in US dollars for a million tokens.
type Price struct {
	Input       float64  `json:"input" min:"0" jsonschema:"US dollars for a million tokens in."`
	Output      float64  `json:"output" min:"0" jsonschema:"US dollars for a million tokens out."`
	CachedInput *float64 `json:"cached_input,omitempty" min:"0" jsonschema:"Input that is read from the cache. When unset, as input."`
	CacheWrite  *float64 `json:"cache_write,omitempty" min:"0" jsonschema:"Input that is written to the cache. When unset, as input."`
}

// Secrets is the [secrets] table.
type Secrets struct {
	Encrypt bool `json:"encrypt" default:"true" jsonschema:"Encrypt the secrets that Reef writes to this file."`
}
