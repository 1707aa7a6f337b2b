package runtimes

import "slices"

// The runtimes that are unlike the rest.
const (
	// reef acts as its owner's agent, with their keys and memories.
	reef = "reef"
	// shell runs a session's own command. In a chat, that is any program that speaks ACP.
	shell = "shell"
)

// runtime is a program that a session can run.
type runtime struct {
	id, name string
	// dir is where its installer puts it, if that is a folder of its own.
	dir string
	// terminal and acp are command lines, whose first word is yet to be found.
	terminal, acp []string
	// bypass is the flag that turns its own questions off.
	bypass string
	// asking is the ACP mode in which it asks, unless that is "default".
	asking string
	// adapter is the npm package that has the ACP program, if that comes apart.
	adapter string
}

func known() []runtime {
	words := func(all ...string) []string { return all }
	return []runtime{
		{
			id: "claude", name: "Claude", dir: "~/.claude/local", terminal: words("claude"), bypass: "--dangerously-skip-permissions",
			acp: words("claude-agent-acp"), adapter: "@agentclientprotocol/claude-agent-acp",
		},
		{
			id: "codex", name: "Codex", dir: "~/.codex/local", terminal: words("codex"), bypass: "--dangerously-bypass-approvals-and-sandbox",
			acp: words("codex-acp"), adapter: "@agentclientprotocol/codex-acp", asking: "read-only",
		},
		{id: "agent", name: "Cursor", dir: "~/.cursor/local", terminal: words("cursor-agent"), acp: words("cursor-agent", "acp")},
		{id: "pi", name: "Pi", terminal: words("pi"), acp: words("pi-acp"), adapter: "pi-acp"},
		// Without --no-leader, all its sessions would share one process.
		{id: "grok", name: "Grok", dir: "~/.grok/bin", terminal: words("grok"), bypass: "--always-approve", acp: words("grok", "agent", "--no-leader", "stdio")},
		{id: "qwen", name: "Qwen", terminal: words("qwen"), bypass: "--yolo", acp: words("qwen", "--acp")},
		{id: "kimi", name: "Kimi", dir: "~/.kimi-code/bin", terminal: words("kimi"), bypass: "--yolo", acp: words("kimi", "acp")},
		{id: "omp", name: "Oh My Pi", dir: "~/.bun/bin", terminal: words("omp"), bypass: "--auto-approve", acp: words("omp", "acp")},
		{
			id: "antigravity", name: "Antigravity", dir: "~/.gemini/antigravity-cli/bin", terminal: words("agy"), bypass: "--dangerously-skip-permissions",
			acp: words("agy_acp_server.par", "--uid="),
		},
		{id: reef, name: "Reef", terminal: words("reef", "agent"), acp: words("reef", "acp")},
		{id: shell, name: "Shell"},
	}
}

func lookUp(id string) (runtime, bool) {
	all := known()
	if i := slices.IndexFunc(all, func(r runtime) bool { return r.id == id }); i >= 0 {
		return all[i], true
	}
	return runtime{}, false
}
