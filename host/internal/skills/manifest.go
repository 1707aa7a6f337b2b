package skills

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/workspace"
)

// manifest is a SKILL.md or a SKILL.toml.
type manifest struct {
	Name          string `yaml:"name"`
	Description   string `yaml:"description"`
	Version       string `yaml:"version"`
	Compatibility any    `yaml:"compatibility"`
	Unlisted      bool   `yaml:"disable-model-invocation"`
	// Metadata is free in form, so nothing in it is an error.
	Metadata yaml.Node `yaml:"metadata"`

	instructions string
}

func isTOML(name string) bool { return strings.EqualFold(path.Ext(name), ".toml") }

// parseManifest fails with a fatal [Finding].
func parseManifest(name string, data []byte) (manifest, error) {
	text, ok := asText(data)
	switch {
	case len(data) > maxManifest:
		return manifest{}, fatal(name, 0, "is larger than %d KiB; move the details to references/", maxManifest>>10)
	case !ok:
		return manifest{}, fatal(name, 0, "is not text; save it as UTF-8")
	case !workspace.IsUnicode(data):
		return manifest{}, fatal(name, 0, "%v", workspace.ErrEncoding)
	case strings.TrimSpace(text) == "":
		return manifest{}, fatal(name, 0, "is empty; write the instructions in it")
	case isTOML(name):
		return parseTOML(name, text)
	}
	return parseMarkdown(name, text)
}

var (
	// frontMatter needs a field or a comment to follow, since three dashes are also a rule in Markdown.
	frontMatter = pattern(`\A\s*---[ \t]*\n(?:\s*#.*\n)*\s*["']?[\w-]+["']?[ \t]*[:：]`)
	fence       = pattern(`(?m)^(?:---|\.\.\.)[ \t]*$`)
	// bareColon is a value such as "Use when: asked", which isn't YAML, but which many published skills have.
	bareColon  = pattern(`(?m)^([\w-]+): +([^"'\[{|>\s].*:\s.*)$`)
	fieldStart = pattern(`(?m)^[\w-]*:?.`)
	yamlLine   = pattern(`line (\d+): (.*)`)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func parseMarkdown(name, text string) (m manifest, err error) {
	if frontMatter().MatchString(text) {
		start := strings.Index(text, "---") + len("---")
		end := fence().FindStringIndex(text[start:])
		if end == nil {
			return m, fatal(name, 1, "the front matter doesn't end; close it with a line of ---")
		}
		// The lines before it stay, so that errors have the file's line numbers.
		fields := strings.Repeat("\n", strings.Count(text[:start], "\n")) + strings.TrimLeft(text[start:start+end[0]], " \t")
		if err := yaml.Unmarshal([]byte(fields), &m); err != nil && yaml.Unmarshal([]byte(quoteBareColons(fields)), &m) != nil {
			line, problem := 1, err.Error()
			if found := yamlLine().FindStringSubmatch(problem); found != nil {
				line, _ = strconv.Atoi(found[1])
				problem = found[2]
			}
			return m, fatal(name, line, "the front matter is not valid YAML (%s); %s", problem, fixForFields(fields))
		}
		text = text[start+end[1]:]
	}
	m.instructions = strings.TrimSpace(text)
	m.Description = cmp.Or(strings.TrimSpace(m.Description), firstProse(text))
	return m, nil
}

// fixForFields looks only at how each line starts, since a value may have any character.
func fixForFields(fields string) string {
	return cmp.Or(config.Retype(strings.Join(fieldStart().FindAllString(fields, -1), "")), "correct it, or quote the value")
}

func quoteBareColons(fields string) string {
	return bareColon().ReplaceAllStringFunc(fields, func(line string) string {
		key, value, _ := strings.Cut(line, ":")
		return key + ": '" + strings.ReplaceAll(strings.TrimSpace(value), "'", "''") + "'"
	})
}

func firstProse(text string) string {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.Trim(line, "-") != "" && line[0] != '#' {
			return line
		}
	}
	return ""
}

// compatibility is text in the format, but some authors write a list or a table.
func (m manifest) compatibility() string {
	if m.Compatibility == nil {
		return ""
	}
	return fmt.Sprint(m.Compatibility)
}

type tomlTool struct {
	Name, Description, Kind, Command string
	Args                             map[string]string
}

func parseTOML(name, text string) (manifest, error) {
	var file struct {
		Prompts []string
		Skill   struct {
			Name, Description, Version string
			// Prompts lands here when it is written below the table's heading.
			Prompts []string
		}
		Tools []tomlTool
	}
	if err := toml.Unmarshal([]byte(text), &file); err != nil {
		line, problem := config.ExplainSyntax(text, err)
		return manifest{}, fatal(name, line, "is %s", problem)
	}
	if file.Skill.Name == "" || file.Skill.Description == "" {
		return manifest{}, fatal(name, lineOf(text, "[skill]", 0), "[skill] lacks a name or a description; add it")
	}
	parts := slices.Concat(file.Prompts, file.Skill.Prompts)
	for i, tool := range file.Tools {
		if tool.Name == "" || strings.TrimSpace(tool.Command) == "" || !slices.Contains([]string{"shell", "script", "http"}, strings.ToLower(tool.Kind)) {
			return manifest{}, fatal(name, lineOf(text, "[[tools]]", i), "a tool needs a name, a command, and the kind shell, script or http; add what it lacks")
		}
		parts = append(parts, tool.describe())
	}
	return manifest{
		Name: file.Skill.Name, Description: file.Skill.Description, Version: cmp.Or(file.Skill.Version, "0.1.0"),
		instructions: strings.Join(parts, "\n\n"),
	}, nil
}

func (t tomlTool) describe() string {
	how := "Run it with the shell tool"
	if strings.EqualFold(t.Kind, "http") {
		how = "Request this address, as with curl in the shell tool"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Tool %s: %s\n%s: %s", t.Name, t.Description, how, t.Command)
	for _, arg := range slices.Sorted(maps.Keys(t.Args)) {
		fmt.Fprintf(&b, "\nArgument %s: %s", arg, t.Args[arg])
	}
	return b.String()
}

// lineOf finds the line that holds part, after skipping some that do. It is 0 if there is none.
func lineOf(text, part string, skip int) int {
	for i, line := range strings.Split(text, "\n") {
		if strings.Contains(line, part) {
			if skip--; skip < 0 {
				return i + 1
			}
		}
	}
	return 0
}
