package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// What installed plugins and servers can add to every prompt, in bytes.
const (
	// everydayBudget is for the tools that third parties ask to have always offered.
	everydayBudget = 3000
	// namesBudget is for the names of the other tools, and countsBudget for the plugins whose names didn't fit.
	namesBudget, countsBudget = 1500, 1000
)

// toolset is what a turn knows of the tools.
type toolset struct {
	// usable are those that this person may call.
	usable   []registry.Tool
	listings []*listing
}

// trusted reports whether a plugin's tools are Reef's own work. Those of a dynamic one are somebody else's.
func trusted(p *registry.Plugin) bool { return p.Bundled && !p.Dynamic }

func (t *turn) newToolset(listings []*listing) *toolset {
	tools := t.withBoardTools(t.Catalog.Tools())
	for _, l := range listings {
		for i := range l.Tools {
			tools = append(tools, registry.Tool{Tool: &l.Tools[i], Plugin: l.plugin})
		}
	}
	noMemory, noSkills := t.memoryPlugin() == nil, !t.hasSkills()
	tools = slices.DeleteFunc(tools, func(tool registry.Tool) bool {
		needs := tool.Plugin.Permissions.Host
		return !t.Gate.Rules.Offers(t.Who, tool.Tool) || t.Config.SwitchFor(tool.Plugin) != "" ||
			noMemory && slices.Contains(needs, "RecallMemory") || noSkills && slices.Contains(needs, "ReadSkill") ||
			tool.Plugin.Bundled && slices.Contains(needs, "SendFile") && t.maxFileSize() == 0 ||
			!t.errand.allows(tool.Name) || delegates(tool) && len(t.Config.Agents) == 0 || reroutes(tool) && t.Who.Role != policy.Owner
	})
	if i := slices.IndexFunc(tools, delegates); i >= 0 {
		tools[i] = t.namingAgents(tools[i])
	}
	rationEveryday(tools)
	return &toolset{usable: tools, listings: listings}
}

// rationEveryday leaves third parties' everyday tools to be loaded on demand, once they are over their budget.
func rationEveryday(tools []registry.Tool) {
	const framing = 80 // What a provider wraps a tool in.
	room := everydayBudget
	for i, tool := range tools {
		if !tool.Everyday || tool.Plugin.Bundled {
			continue
		}
		if size := len(tool.Name) + len(tool.Description) + len(cmp.Or(tool.Parameters, noParameters)) + framing; size <= room {
			room -= size
		} else {
			onDemand := *tool.Tool
			onDemand.Everyday, tools[i].Tool = false, &onDemand
		}
	}
}

func (t *turn) tools() *toolset {
	if t.toolset.Load() == nil {
		t.toolset.CompareAndSwap(nil, t.newToolset(nil))
	}
	return t.toolset.Load()
}

// usableTools are those that this person may call. The slice is shared.
func (t *turn) usableTools() []registry.Tool { return t.tools().usable }

// findTool also finds a tool that this person may not call, so that the gate can say why.
func (t *turn) findTool(name string) (registry.Tool, bool) {
	if i := slices.IndexFunc(t.usableTools(), func(tool registry.Tool) bool { return tool.Name == name }); i >= 0 {
		return t.usableTools()[i], true
	}
	for _, l := range t.tools().listings {
		for i := range l.Tools {
			if l.Tools[i].Name == name {
				return registry.Tool{Tool: &l.Tools[i], Plugin: l.plugin}, true
			}
		}
	}
	return t.Catalog.Tool(name)
}

// offeredTools are the everyday tools, and then those that were loaded. A guest or a sub-agent has too few to need loading.
func (t *turn) offeredTools() []*reefv1.ToolSpec {
	loaded := t.history.loadedTools()
	var specs []*reefv1.ToolSpec
	for _, tool := range t.usableTools() {
		if tool.Everyday || t.Who.Role == policy.Guest || t.errand != nil || slices.Contains(loaded, tool.Name) {
			specs = append(specs, &reefv1.ToolSpec{Name: tool.Name, Description: tool.Description, Parameters: cmp.Or(tool.Parameters, noParameters)})
		}
	}
	slices.SortStableFunc(specs, func(a, b *reefv1.ToolSpec) int {
		return slices.Index(loaded, a.GetName()) - slices.Index(loaded, b.GetName())
	})
	return specs
}

// toolIndex tells the model of the tools that it can load: by name while there is room, and then by their number.
func toolIndex(tools []registry.Tool) string {
	var order []string
	groups := map[string][]string{}
	for _, tool := range tools {
		if tool.Everyday {
			continue
		}
		group := tool.Plugin.Name
		if tool.Plugin.Dynamic {
			group, _, _ = strings.Cut(tool.Name, groupSeparator)
		}
		if groups[group] == nil {
			order = append(order, group)
		}
		groups[group] = append(groups[group], tool.Name)
	}

	names, counts, rest := boundedList{room: namesBudget}, boundedList{room: countsBudget}, 0
	for _, group := range order {
		if !names.add(strings.Join(groups[group], ", ")) && !counts.add(fmt.Sprintf("%s (%d)", group, len(groups[group]))) {
			rest += len(groups[group])
		}
	}
	if rest > 0 {
		counts.items = append(counts.items, fmt.Sprintf("others (%d)", rest))
	}
	return names.within("\nMore tools, to be loaded before use: %s.") +
		counts.within("\nMore tools that tool_search finds by keywords, counted by their source: %s.")
}

// boundedList takes items while they fit in its room.
type boundedList struct {
	items []string
	room  int
}

func (l *boundedList) add(item string) bool {
	size := len(item) + len(", ")
	if size > l.room {
		return false
	}
	l.items, l.room = append(l.items, item), l.room-size
	return true
}

// within puts the items into a sentence, if there are any.
func (l *boundedList) within(sentence string) string {
	if len(l.items) == 0 {
		return ""
	}
	return fmt.Sprintf(sentence, strings.Join(l.items, ", "))
}
