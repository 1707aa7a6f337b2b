package source

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

// Notes makes memories of the Markdown files in an agent's memory/ folder, which the product searched.
func Notes(p *plan.Plan, agent *plan.Agent) {
	for _, file := range agent.Files {
		if !strings.HasPrefix(file.Path, "memory/") || path.Ext(file.Path) != ".md" || strings.Contains(file.Path, "/.") {
			continue
		}
		text, err := Text(file.Source)
		Failed(p, file.Source, err)
		name := strings.TrimSuffix(strings.TrimPrefix(file.Path, "memory/"), ".md")
		day, _ := time.Parse(time.DateOnly, name[:min(len(name), len(time.DateOnly))]) // Not every file is a day's.
		seen := map[string]bool{}
		for _, passage := range passages(string(text)) {
			// A key made from the text stays the same as the file grows.
			if key := fmt.Sprintf("%s:%.5x", name, sha256.Sum256([]byte(passage))); !seen[key] {
				seen[key] = true
				agent.Memories = append(agent.Memories, plan.Memory{Key: key, Content: passage, Category: "daily", Time: day})
			}
		}
	}
}

// passages are a text's paragraphs and outer list items, each after the heading that it stands under.
func passages(text string) (all []string) {
	var (
		heading string
		lines   []string
		fenced  bool
	)
	end := func() {
		if len(lines) > 0 {
			all, lines = append(all, heading+strings.Join(lines, "\n")), nil
		}
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		mark, rest, _ := strings.Cut(line, " ")
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		switch {
		case fenced:
		case line == "":
			end()
			continue
		case mark != "" && strings.Trim(mark, "#") == "":
			end()
			heading = fmt.Sprintf("%.200s: ", rest)
			continue
		case mark == "-" || mark == "*":
			end()
		}
		lines = append(lines, line)
	}
	end()
	return all
}
