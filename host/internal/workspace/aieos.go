package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/policy"
)

// aieosSections are those that describe a character, with their headings, the weightiest first.
// The others hold keys, addresses and wallets.
var aieosSections = [][2]string{
	{"identity", "Identity"},
	{"psychology", "Personality"},
	{"linguistics", "Communication Style"},
	{"motivations", "Motivations"},
	{"capabilities", "Capabilities"},
	{"history", "Background"},
	{"physicality", "Appearance"},
	{"interests", "Interests"},
}

// IdentityFiles names the AIEOS document's file, if one is in use, relative to the resolved workspace.
func IdentityFiles(cfg *config.Config) []string {
	if !cfg.Identity.IsAIEOS() || cfg.Identity.AIEOSPath == "" {
		return nil
	}
	path := config.ExpandPath(cfg.Identity.AIEOSPath, cfg.Workspace)
	name, _ := filepath.Rel(cfg.Workspace, path) // Both are absolute.
	if resolved, err := policy.Resolve(cfg.Workspace); err == nil && !filepath.IsLocal(name) {
		name, _ = filepath.Rel(resolved, path)
	}
	return []string{name}
}

// Persona is the configured AIEOS document as Markdown, or "" if the identity is in the prompt files.
func Persona(rules *policy.Rules, cfg *config.Config) (string, error) {
	switch identity := cfg.Identity; {
	case !identity.IsAIEOS():
		return "", nil
	case identity.AIEOSPath != "":
		path := config.ExpandPath(identity.AIEOSPath, cfg.Workspace)
		data, err := readInRoots(rules, path, "identity.aieos_path")
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("%s doesn't exist; correct identity.aieos_path", path)
		case err != nil:
			return "", err
		case len(data) == maxRead:
			return "", fmt.Errorf("%s has 1 MiB or more; shorten it", path)
		case !IsUnicode(data):
			return "", fmt.Errorf("%s %w", path, ErrEncoding)
		}
		return renderAIEOS(path, Text(data))
	case identity.AIEOSInline != "":
		return renderAIEOS("identity.aieos_inline", identity.AIEOSInline)
	}
	return "", errors.New("identity.format is aieos, and no document is named; set identity.aieos_path")
}

// renderAIEOS takes each section's fields as it finds them, since they have moved between versions of the format.
func renderAIEOS(name, text string) (string, error) {
	var document map[string]any
	err := json.Unmarshal([]byte(text), &document)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return "", fmt.Errorf("%s is not valid JSON (%w); correct its line %d", name, err, 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"))
	}
	var sections []string
	for _, section := range aieosSections {
		if fields := phrases(document[section[0]], 0); len(fields) > 0 {
			sections = append(sections, "## "+section[1]+"\n- "+strings.Join(fields, "\n- "))
		}
	}
	if len(sections) == 0 {
		return "", fmt.Errorf(`%s describes no character; write a JSON object like {"identity": {"names": {"first": "Nova"}}}`, name)
	}
	return strings.Join(sections, "\n"), nil
}

// phrases puts a value in words, one phrase for each field or item that says something.
func phrases(value any, depth int) (all []string) {
	const deepest = 8
	if depth > deepest {
		return nil
	}
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			// Names with an @ annotate the format.
			if text := phrase(v[name], depth+1); text != "" && !strings.HasPrefix(name, "@") {
				all = append(all, strings.ReplaceAll(name, "_", " ")+": "+text)
			}
		}
	case []any:
		for _, item := range v {
			if text := phrase(item, depth+1); text != "" {
				all = append(all, text)
			}
		}
	default:
		if words := strings.Fields(fmt.Sprint(v)); len(words) > 0 {
			all = append(all, strings.Join(words, " "))
		}
	}
	return all
}

func phrase(value any, depth int) string {
	parts := phrases(value, depth)
	if _, isObject := value.(map[string]any); isObject && len(parts) > 0 {
		return "(" + strings.Join(parts, "; ") + ")"
	}
	return strings.Join(parts, ", ")
}
