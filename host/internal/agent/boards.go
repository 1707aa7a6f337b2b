package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
)

// boardArgument is the host's own. No plugin sees it.
const boardArgument = "board"

// boardTool is a tool of one board. Its parameters include the board.
type boardTool struct {
	registry.Tool
	board string
}

// gatherBoardTools lists the tools of the configured boards. A board plugin that drives
// no transport counts as one more board, for those of its tools that share a name with theirs.
func (a *Agent) gatherBoardTools() (tools []boardTool) {
	for _, board := range a.Config.Boards {
		p := a.Host.pluginFor(a.Catalog.Driver(board.Transport), board)
		for i := range p.Tools {
			tools = append(tools, boardTool{registry.Tool{Tool: &p.Tools[i], Plugin: p}, board.Name})
		}
	}
	for _, tool := range tools {
		own, found := a.Catalog.Tool(tool.Name)
		if found && !own.Plugin.Drives() && !slices.Contains(tools, boardTool{own, own.Plugin.Name}) {
			tools = append(tools, boardTool{own, own.Plugin.Name})
		}
	}
	for i, tool := range tools {
		tools[i].Tool.Tool = withBoardArgument(*tool.Tool.Tool, boardsWith(tools, tool.Name))
	}
	return tools
}

// pluginFor gives the same copy for the same board, so that its process outlasts a change to the rest of the config.
func (h *Host) pluginFor(driver *registry.Plugin, board manifest.Peripheral) *registry.Plugin {
	type attached struct {
		driver *registry.Plugin
		board  manifest.Peripheral
	}
	p, _ := h.configured.LoadOrStore(attached{driver, board}, driver.ForBoard(board))
	return p.(*registry.Plugin)
}

func boardsWith(tools []boardTool, name string) (boards []string) {
	for _, tool := range tools {
		if tool.Name == name {
			boards = append(boards, tool.board)
		}
	}
	return boards
}

func withBoardArgument(tool manifest.Tool, boards []string) *manifest.Tool {
	parameters := map[string]any{"type": "object"}
	if json.Unmarshal([]byte(cmp.Or(tool.Parameters, noParameters)), &parameters) != nil || parameters == nil {
		return &tool // A call reports the broken schema.
	}
	properties, _ := parameters["properties"].(map[string]any)
	if properties == nil {
		properties = map[string]any{}
	}
	properties[boardArgument], parameters["properties"] = map[string]any{"type": "string", "enum": boards}, properties
	if required, _ := parameters["required"].([]any); len(boards) > 1 && !slices.Contains(required, any(boardArgument)) {
		parameters["required"] = append(required, boardArgument)
	}
	encoded, _ := json.Marshal(parameters) // It came from JSON.
	tool.Parameters = string(encoded)
	return &tool
}

func (a *Agent) boardTools() []boardTool {
	a.boards.once.Do(func() { a.boards.tools = a.gatherBoardTools() })
	return a.boards.tools
}

// withBoardTools puts each tool of the boards in place of the catalog's of that name.
func (a *Agent) withBoardTools(tools []registry.Tool) []registry.Tool {
	for _, tool := range slices.Backward(a.boardTools()) { // The first board's description is the one that stays.
		if i := slices.IndexFunc(tools, func(other registry.Tool) bool { return other.Name == tool.Name }); i >= 0 {
			tools[i] = tool.Tool
		}
	}
	return tools
}

// chooseBoard makes a step's tool that of the board which the call means, so that the policy judges what that plugin declared.
func (a *Agent) chooseBoard(s *step) error {
	boards := boardsWith(a.boardTools(), s.GetName())
	if len(boards) == 0 {
		return nil
	}
	var args map[string]any
	_ = json.Unmarshal([]byte(s.GetArguments()), &args) // Broken arguments name no board.
	wanted, _ := args[boardArgument].(string)
	if wanted == "" && len(boards) == 1 {
		wanted = boards[0]
	}
	for _, tool := range a.boardTools() {
		if tool.Name == s.GetName() && tool.board == wanted {
			s.tool, s.board = tool.Tool, tool.board
			return nil
		}
	}
	return fmt.Errorf("%s needs the argument board to be one of: %s", s.GetName(), strings.Join(boards, ", "))
}

// nameBoard has questions and the audit log show the board, even where the model could leave it out.
func (s *step) nameBoard() {
	if s.board != "" {
		s.args[boardArgument] = s.board
	}
}
