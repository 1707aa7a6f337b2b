// Code generated from proto/reef/v1 by types_test.go. DO NOT EDIT.

declare namespace Reef {
  interface Methods {
    Send: [SendRequest, Event];
    Follow: [SessionQuery, Event];
    StopTurn: [SessionQuery, Empty];
    Answer: [AnswerRequest, Empty];
    GetStatus: [Empty, Status];
    ResolveModel: [Empty, ModelChoice];
    Diagnose: [Empty, Diagnosis];
    ListPlugins: [Empty, PluginList];
    InspectPlugin: [Candidate, Offer];
    InstallPlugin: [InstallRequest, PluginInfo];
    ManagePlugin: [ManageRequest, Empty];
    VerifyPlugins: [Empty, Diagnosis];
    GetPluginLog: [PluginLogQuery, PluginLog];
    CallTool: [ToolCall, ToolActivity];
    ListSkills: [Empty, SkillList];
    AuditSkill: [SkillQuery, SkillInfo];
    InstallSkill: [InstallSkillRequest, SkillInfo];
    RemoveSkill: [SkillQuery, Empty];
    ListProviders: [Empty, ProviderList];
    ProbeProvider: [Setup, ModelList];
    ListModels: [ModelQuery, ModelCatalog];
    RefreshModels: [ModelQuery, ModelCatalogList];
    GetRouting: [Empty, Routing];
    Onboard: [OnboardRequest, Status];
    ListKeyProfiles: [Empty, KeyProfileList];
    SaveKeyProfile: [SaveKeyRequest, KeyProfile];
    UseKeyProfile: [KeyProfileName, KeyProfile];
    RenewKeyProfile: [KeyProfileName, KeyProfile];
    RemoveKeyProfile: [KeyProfileName, KeyProfile];
    GetConfigSchema: [Empty, ConfigValue];
    GetInitialConfig: [Empty, ConfigValue];
    GetConfig: [ConfigKey, ConfigValue];
    GetOwnSettings: [Empty, ConfigValue];
    SetConfig: [SetConfigRequest, Empty];
    UnsetConfig: [ConfigKey, Empty];
    ChangeConfig: [ConfigChanges, Empty];
    ValidateConfig: [Empty, Diagnosis];
    ListSecrets: [Empty, SecretList];
    EncryptSecrets: [Empty, SecretList];
    ListApprovals: [Empty, ApprovalList];
    RevokeGrant: [GrantId, Empty];
    CheckPolicy: [PolicyQuery, Decision];
    ListAudit: [AuditQuery, AuditLog];
    GetCost: [CostQuery, CostReport];
    GetStop: [Empty, Stop];
    EngageStop: [Stop, Stop];
    ResumeStop: [ResumeRequest, Stop];
    EnrollOtp: [Empty, OtpText];
    IssueOtp: [Empty, OtpText];
    GetDaemon: [Empty, DaemonState];
    ManageService: [ServiceRequest, ServiceState];
    OpenTunnel: [OpenTunnelRequest, TunnelAddress];
    ListTraces: [TraceQuery, SpanBatch];
    ListChannels: [Empty, ChannelList];
    ConfigureChannel: [ChannelValues, Empty];
    LinkChannel: [ChannelName, LinkStep];
    DiagnoseChannels: [ChannelName, Diagnosis];
    AllowSender: [ChannelSender, Empty];
    PairChannel: [ChannelSender, PairingCode];
    RemoveChannel: [ChannelName, Empty];
    SendToChannel: [ChannelMessage, Empty];
    ResendFailed: [Empty, Queues];
    PairGateway: [Empty, PairingCode];
    ListGatewayClients: [Empty, GatewayClientList];
    RevokeGatewayClient: [GatewayClient, Empty];
    AdmitClient: [Admission, Empty];
    ListAgents: [Empty, AgentList];
    AddAgent: [AgentInfo, AgentInfo];
    RemoveAgent: [AgentInfo, AgentInfo];
    ListSessions: [SessionQuery, SessionList];
    ReadSession: [SessionQuery, Transcript];
    SaveSession: [Session, Session];
    ImportSession: [SessionImport, SessionImported];
    DeleteSession: [SessionQuery, Empty];
    ListPromptFiles: [Empty, PromptFileList];
    GetPromptFile: [PromptFile, PromptFile];
    SavePromptFile: [PromptFile, PromptFile];
    ListMemories: [MemoryQuery, MemoryRecords];
    SearchMemories: [MemorySearch, MemoryRecords];
    GetMemory: [MemoryKey, MemoryRecord];
    GetMemoryStats: [Empty, MemoryStats];
    DeleteMemory: [MemoryKey, Empty];
    ImportMemories: [MemoryRecords, Empty];
    IndexMemories: [Empty, IndexProgress];
    ListJobs: [Empty, JobList];
    AddJob: [Job, Job];
    UpdateJob: [JobChange, Job];
    RemoveJob: [JobQuery, Empty];
    RunJob: [JobQuery, JobRun];
    ListJobRuns: [JobQuery, JobRunList];
  }
  interface ToolCall { id: string; name: string; arguments: string; }
  interface Opaque { provider: string; data: string; }
  interface Image { media_type: string; data: string; }
  interface Message { role: string; text: string; tool_calls: ToolCall[]; tool_call_id: string; failed: boolean; opaque: Opaque | null; images: Image[]; }
  interface Override { key: string; text: string; source: string; }
  interface Attachment { name: string; media_type: string; data: string; ref: string; voice: boolean; duration_secs: number; size: number; }
  interface Server { name: string; argv: string[]; env: Record<string, string>; write: string[]; read: string[]; network: boolean; sockets: string[]; standalone: boolean; finishes: boolean; controls_apps: boolean; display: boolean; browser: boolean; }
  interface SendRequest { text: string; session: string; context: string; can_answer: boolean; folder: string; override: boolean; earlier: Message[]; overrides: Override[]; instructions: string; agent_id: string; compact: boolean; lasting: boolean; files: Attachment[]; servers: Server[]; interactive: boolean; piped: boolean; }
  interface Notice { text: string; }
  interface ToolActivity { id: string; name: string; summary: string; output: string; failed: boolean; duration_ms: number; arguments: string; effect: string; folder: string; }
  interface Approval { id: string; question: string; detail: string; reason: string; choices: string[]; needs_code: boolean; expires_at: string; remembers: string[]; session: string; }
  interface Usage { input_tokens: number; cached_input_tokens: number; cache_write_tokens: number; output_tokens: number; cost_usd?: number; }
  interface Done { session: string; reply: string; usage: Usage | null; model: string; truncated: boolean; }
  interface Began { after: number; text: string; }
  interface Event { text?: string; reasoning?: string; retry?: Notice; notice?: Notice; tool_started?: ToolActivity; tool_finished?: ToolActivity; approval?: Approval; done?: Done; settled?: string; file?: Attachment; began?: Began; }
  interface SessionQuery { name: string; search: string; after: number; limit: number; }
  interface Empty { }
  interface AnswerRequest { id: string; verdict: string; code: string; at_terminal: boolean; }
  interface Component { name: string; status: string; detail: string; last_error: string; updated_at: number; last_ok: number; restart_count: number; }
  interface DaemonState { pid: number; started_at: number; components: Component[]; config_error: string; goroutines: number; heap_bytes: string; }
  interface SendProblem { channel: string; chat: string; state: string; error: string; attempts: number; created_at: number; }
  interface Queues { unanswered: number; unsent: number; problems: SendProblem[]; }
  interface Status { version: string; home: string; config_path: string; workspace: string; provider: string; model: string; key_source: string; memory_backend: string; autonomy: string; plugins: number; broken_plugins: number; conversations: number; url: string; stopped: string; spent_today_usd: number; model_source: string; daemon: DaemonState | null; queues: Queues | null; }
  interface ModelChoice { provider: string; model: string; }
  interface Finding { subject: string; severity: string; message: string; }
  interface Diagnosis { findings: Finding[]; }
  interface ToolInfo { name: string; effect: string; description: string; }
  interface PluginInfo { name: string; kind: string; version: string; runtime: string; status: string; reason: string; description: string; path: string; confinement: string; permissions: string[]; tools: ToolInfo[]; providers: string[]; commands: string[]; config_table: string; source: string; signer: string; }
  interface PluginList { plugins: PluginInfo[]; signers: string[]; }
  interface Candidate { dir: string; source: string; signer: string; }
  interface Offer { plugin: PluginInfo | null; digest: string; installed: PluginInfo | null; ungranted: string[]; takeover: boolean; needs_trust: boolean; unchanged: boolean; }
  interface InstallRequest { candidate: Candidate | null; digest: string; takeover: boolean; trust: boolean; }
  interface ManageRequest { name: string; action: string; permissions: string[]; trust: boolean; takeover: boolean; }
  interface PluginLogQuery { name: string; lines: number; }
  interface PluginLog { lines: string[]; }
  interface SkillFinding { file: string; line: number; problem: string; fatal: boolean; }
  interface SkillInfo { name: string; description: string; version: string; status: string; reason: string; source: string; path: string; hash: string; findings: SkillFinding[]; missing: string[]; compatibility: string; }
  interface SkillCollection { url: string; dir: string; marker: string; }
  interface SkillList { skills: SkillInfo[]; open_skills: SkillCollection | null; notices: string[]; }
  interface SkillQuery { name: string; file: string; search: string; }
  interface InstallSkillRequest { dir: string; accepted_hash: string; replace: boolean; }
  interface ProviderInfo { id: string; title: string; url: string; default_model: string; key_env: string[]; key_found: boolean; key_optional: boolean; local: boolean; }
  interface ProviderList { providers: ProviderInfo[]; }
  interface Setup { provider: string; api_key: string; api_url: string; model: string; }
  interface Model { id: string; context_window: number; vision?: boolean; tools?: boolean; aliases: string[]; }
  interface ModelList { models: Model[]; }
  interface ModelQuery { provider: string; all: boolean; force: boolean; }
  interface Price { input: number; output: number; cached_input: number; cache_write: number; }
  interface OfferedModel { model: Model | null; price: Price | null; }
  interface ModelCatalog { provider: string; models: OfferedModel[]; fetched_at: string; cached: boolean; error: string; }
  interface ModelCatalogList { catalogs: ModelCatalog[]; }
  interface ModelRoute { hint: string; provider: string; model: string; key_source: string; problem: string; }
  interface RoutingRule { hint: string; keywords: string[]; patterns: string[]; min_length: number; max_length: number; priority: number; }
  interface SubAgent { name: string; route: ModelRoute | null; system_prompt: string; temperature?: number; max_depth: number; agentic: boolean; allowed_tools: string[]; max_iterations: number; }
  interface Routing { default: ModelRoute | null; temperature: number; routes: ModelRoute[]; classifying: boolean; rules: RoutingRule[]; agents: SubAgent[]; fallback_providers: string[]; model_fallbacks: string[]; }
  interface OnboardRequest { setup: Setup | null; memory: string; force: boolean; reinit: boolean; language: string; }
  interface KeyProfile { provider: string; profile: string; address: string; kind: string; active: boolean; expires_at: string; renewable: boolean; problem: string; }
  interface KeyProfileList { profiles: KeyProfile[]; }
  interface KeyProfileName { provider: string; profile: string; }
  interface Credential { secret: string; signed_in: boolean; expires_at: string; renewal: string; }
  interface SaveKeyRequest { name: KeyProfileName | null; credential: Credential | null; }
  interface ConfigValue { json: string; }
  interface ConfigKey { key: string; written: boolean; }
  interface SetConfigRequest { key: string; value: string; secret: boolean; }
  interface ConfigChange { key: string[]; json: string; }
  interface ConfigChanges { changes: ConfigChange[]; }
  interface StoredSecret { key: string; storage: string; }
  interface SecretList { secrets: StoredSecret[]; }
  interface Grant { id: string; who: string; session: string; allows: string; }
  interface ApprovalList { open: Approval[]; grants: Grant[]; }
  interface GrantId { id: string; }
  interface PolicyQuery { command?: string; path?: string; url?: string; write: boolean; network: boolean; who: string; outside: boolean; folder: string; }
  interface Decision { verdict: string; rule: string; reason: string; time: string; session: string; who: string; tool: string; subject: string; }
  interface AuditQuery { session: string; tool: string; verdict: string; since: string; limit: number; }
  interface AuditLog { decisions: Decision[]; }
  interface CostQuery { days: number; }
  interface CostLimit { key: string; period: string; limit_usd: number; spent_usd: number; }
  interface CostTotal { name: string; usd: number; calls: number; unpriced_calls: number; input_tokens: number; cached_input_tokens: number; output_tokens: number; }
  interface CostReport { limits: CostLimit[]; by_day: CostTotal[]; by_model: CostTotal[]; by_session: CostTotal[]; }
  interface Stop { kill_all: boolean; network_kill: boolean; blocked_domains: string[]; frozen_tools: string[]; summary: string; }
  interface ResumeRequest { lift: Stop | null; code: string; confirmed: boolean; }
  interface OtpText { text: string; }
  interface ServiceRequest { action: string; init: string; system: boolean; socket: boolean; save_env: boolean; command: string; }
  interface ServiceState { installed: boolean; running: boolean; path: string; detail: string; notes: string[]; }
  interface TunnelRequest { host: string; port: number; https: boolean; }
  interface OpenTunnelRequest { provider: string; settings: Record<string, string>; to: TunnelRequest | null; }
  interface TunnelAddress { url: string; }
  interface TraceQuery { id: string; event: string; contains: string; limit: number; }
  interface Span { event: string; trace_id: string; began_at: number; duration_ms: number; conversation: string; source: string; name: string; error: string; usage: Usage | null; input: string; output: string; id: string; }
  interface ExportSetup { service_name: string; service_version: string; endpoint: string; }
  interface SpanBatch { spans: Span[]; setup: ExportSetup | null; }
  interface ChannelSetting { key: string; description: string; secret: boolean; asked: boolean; set: boolean; value: string; choices: string[]; }
  interface ChannelInfo { name: string; description: string; status: string; error: string; allowed: string[]; owners: string[]; config_table: string; settings: ChannelSetting[]; links: boolean; }
  interface ChannelList { channels: ChannelInfo[]; }
  interface ChannelValues { name: string; values: Record<string, string>; }
  interface ChannelName { name: string; }
  interface LinkStep { text: string; qr: string; }
  interface ChannelSender { channel: string; sender: string; owner: boolean; }
  interface PairingCode { code: string; expires_at: number; command: string; }
  interface ChannelMessage { channel: string; recipient: string; text: string; }
  interface GatewayClient { id: string; name: string; address: string; paired_at: number; from_config: boolean; }
  interface GatewayClientList { clients: GatewayClient[]; }
  interface Admission { token: string; origin: string; trusted_peer: string; }
  interface AgentInfo { id: string; name: string; description: string; workspace: string; enabled: boolean; active: boolean; state: string; provider: string; model: string; channels: string[]; }
  interface AgentList { agents: AgentInfo[]; }
  interface Session { name: string; updated: string; messages: number; title: string; folder: string; running: boolean; }
  interface SessionList { sessions: Session[]; }
  interface TranscriptLine { session: string; number: number; time: string; message: Message | null; excerpt: string; said: string; }
  interface Transcript { lines: TranscriptLine[]; }
  interface Remark { from_agent: boolean; text: string; time: string; }
  interface SessionImport { name: string; title: string; remarks: Remark[]; preview: boolean; }
  interface SessionImported { added: number; }
  interface PromptFile { name: string; content: string; version: string; size: number; modified: string; template: boolean; }
  interface PromptFileList { files: PromptFile[]; }
  interface MemoryQuery { scope: string; category: string; conversation: string; key_prefix: string; offset: number; limit: number; }
  interface MemoryRecord { scope: string; key: string; content: string; category: string; conversation: string; updated_at: string; score: number; }
  interface MemoryRecords { records: MemoryRecord[]; notes: string[]; }
  interface MemorySearch { scope: string; text: string; limit: number; }
  interface MemoryKey { scope: string; key: string; }
  interface MemoryTally { scope: string; category: string; entries: number; }
  interface MemoryStats { backend: string; counts: MemoryTally[]; embedding_model: string; unindexed: number; notes: string[]; }
  interface IndexProgress { indexed: number; left: number; notes: string[]; }
  interface Schedule { expr: string; at: string; every: string; delay: string; tz: string; }
  interface Delivery { mode: string; channel: string; to: string; best_effort: boolean; }
  interface Job { id: string; name: string; schedule: Schedule | null; command: string; prompt: string; message: string; delivery: Delivery | null; session_target: string; model: string; delete_after_run?: boolean; enabled?: boolean; network?: boolean; job_type: string; when: string; maker: string; next_run: string; last_run: string; last_status: string; last_error: string; warnings: string[]; }
  interface JobList { jobs: Job[]; }
  interface JobChange { id: string; patch: Job | null; }
  interface JobQuery { id: string; limit: number; }
  interface JobRun { job_id: string; number: number; status: string; due_at: string; started_at: string; finished_at: string; duration_ms: number; output: string; error: string; }
  interface JobRunList { runs: JobRun[]; }
}
