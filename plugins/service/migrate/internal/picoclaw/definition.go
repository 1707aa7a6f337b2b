package picoclaw

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// definition is the front matter of AGENT.md. Of tools and servers, nil is all of them and an empty list is none.
type definition struct {
	Model         string
	Tools, Skills []string
	MCPServers    []string `yaml:"mcpServers"`
}

// readDefinition gives no tools if the front matter is damaged, as PicoClaw does. It follows a link, so that no limit is missed.
func (r *reader) readDefinition(workspace string) (front definition) {
	path := filepath.Join(workspace, "AGENT.md")
	text, err := source.Text(path)
	head := regexp.MustCompile(`(?s)\A---\r?\n(|.*?\n)---(?:\r?\n|\z)`).FindSubmatch(text)
	if errors.Is(err, fs.ErrNotExist) || err == nil && head == nil {
		return front
	}
	var written map[string]any
	if err != nil || yaml.Unmarshal(head[1], &written) != nil || yaml.Unmarshal(head[1], &front) != nil {
		r.Leave("the front matter of "+path, "it can't be read, so the agent gets no tools")
		return definition{Tools: []string{}, MCPServers: []string{}}
	}
	for key, list := range map[string]*[]string{"tools": &front.Tools, "mcpServers": &front.MCPServers} {
		if _, declared := written[key]; declared {
			*list = append([]string{}, strings.Fields(strings.ToLower(strings.Join(*list, " ")))...)
		}
	}
	return front
}
