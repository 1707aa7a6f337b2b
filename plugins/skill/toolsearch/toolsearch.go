// Package toolsearch is the skill with which the model loads the tools that it isn't always offered.
package toolsearch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const (
	defaultResults = 5
	// maxResults keeps one search from filling the prompt, and maxListed one answer.
	maxResults, maxListed = 25, 2000
)

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "toolsearch",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Finds and loads tools on demand",
		Permissions: manifest.Permissions{Host: []string{"ListTools", "LoadTools"}},
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "tool_search",
			Description: "Load more tools, by their names or by keywords.",
			Effect:      manifest.Reads,
			Everyday:    true,
		}, search)},
	}
}

type arguments struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results,omitempty" default:"5"`
}

func search(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	list, err := call.Host.ListTools(ctx, &reefv1.Empty{})
	if err != nil {
		return "", err
	}
	found, others := find(list.GetTools(), args.Query, min(cmp.Or(max(args.MaxResults, 0), defaultResults), maxResults))
	if len(found) == 0 {
		return "No tool matches. The tools are: " + some(list.GetTools()), nil
	}
	var (
		fresh, offered []*reefv1.ToolSummary
		off            []string
	)
	for _, tool := range found {
		switch {
		case tool.GetSwitch() != "":
			off = append(off, fmt.Sprintf("%s is switched off; the owner can run %s", tool.GetName(), tool.GetSwitch()))
		case tool.GetLoaded():
			offered = append(offered, tool)
		default:
			fresh = append(fresh, tool)
		}
	}
	// Descriptions are left out: they arrive with the tools themselves.
	var lines []string
	if len(fresh) > 0 {
		if _, err := call.Host.LoadTools(ctx, &reefv1.LoadToolsRequest{Names: names(fresh)}); err != nil {
			return "", err
		}
		lines = append(lines, "Loaded and ready to call: "+strings.Join(names(fresh), ", "))
	}
	if len(offered) > 0 {
		lines = append(lines, "Already loaded: "+strings.Join(names(offered), ", "))
	}
	if len(others) > 0 {
		lines = append(lines, "Other matches, to load by name: "+some(others))
	}
	return strings.Join(append(lines, off...), "\n"), nil
}

// some names as many tools as fit in maxListed bytes, and counts the rest.
func some(tools []*reefv1.ToolSummary) string {
	list, size := names(tools), 0
	for i, name := range list {
		if size += len(name) + len(", "); size > maxListed {
			return fmt.Sprintf("%s and %d more; other keywords find those", strings.Join(list[:i], ", "), len(list)-i)
		}
	}
	return strings.Join(list, ", ")
}

func names(tools []*reefv1.ToolSummary) []string {
	list := make([]string, len(tools))
	for i, tool := range tools {
		list[i] = tool.GetName()
	}
	return list
}
