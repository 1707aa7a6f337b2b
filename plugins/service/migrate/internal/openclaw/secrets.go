package openclaw

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// variables are those that the home gives OpenClaw. The environment comes before them.
type variables struct {
	values    map[string]string
	used      map[string]bool // By a setting.
	reference *regexp.Regexp
}

func (r *reader) readVariables(env *source.Node) *variables {
	v := &variables{values: map[string]string{}, used: map[string]bool{}, reference: regexp.MustCompile(`\$?\$\{([A-Z_][A-Z0-9_]*)\}`)}
	for _, table := range []*source.Node{env, env.At("vars")} {
		for name, value := range table.Fields() {
			if text := value.Text(); text != "" {
				v.values[name] = text
			}
		}
	}
	path := filepath.Join(r.home, ".env")
	text, err := source.Text(path)
	source.Failed(r.Plan, path, err)
	maps.Copy(v.values, source.Dotenv(string(text)))
	return v
}

func (v *variables) get(name string) string {
	v.used[name] = true
	return cmp.Or(os.Getenv(name), v.values[name])
}

// substitute fills in each ${NAME} that is set. An escaped one stays so, since Reef escapes it the same way.
func (v *variables) substitute(value any) any {
	return source.MapText(value, func(text string) any {
		return v.reference.ReplaceAllStringFunc(text, func(written string) string {
			if written[1] == '$' {
				return written
			}
			return cmp.Or(v.get(written[2:len(written)-1]), written)
		})
	})
}

// bring gives commands the variables that aren't OpenClaw's own, nor a setting's secret.
func (v *variables) bring(p *plan.Plan) {
	for _, name := range slices.Sorted(maps.Keys(v.values)) {
		switch {
		case v.used[name]:
		case strings.HasPrefix(name, "OPENCLAW_") || v.reference.MatchString(v.values[name]):
			p.Leave("the variable "+name, "it is a setting of OpenClaw's, or is made from another variable")
		default:
			p.Agents[0].Set(v.values[name], "envs", name)
		}
	}
}

// secret reads text, or follows a reference to a variable, a file or OpenClaw's store.
func (r *reader) secret(ctx context.Context, value *source.Node) (text string, err error) {
	kind, id := value.At("source").Text(), value.At("id").Text()
	if value.Skip(); kind == "" {
		text = value.Text()
		if !regexp.MustCompile(`^\$(\{[A-Z_][A-Z0-9_]*\}|[A-Z_][A-Z0-9_]*)$`).MatchString(text) {
			return text, nil
		}
		kind, id = "env", strings.Trim(text, "${}")
	}
	keeper := r.config.At("secrets", "providers", cmp.Or(value.At("provider").Text(), r.config.At("secrets", "defaults", kind).Text()))
	r.config.At("secrets").SkipKeys("providers", "defaults")
	switch kind {
	case "env":
		text = r.variables.get(id)
	case "file":
		return r.secretInFile(keeper, id)
	case "store":
		r.variables.used[id], text = true, ""
		r.each(ctx, r.state, "secret_store_entries", "WHERE name = ? AND scope_kind = 'team' AND deleted_at_ms IS NULL", func(row source.Row) { text = row["value"] }, id)
	default:
		return "", fmt.Errorf("comes from a program (%s), which a migration doesn't run", kind)
	}
	if text == "" {
		return "", fmt.Errorf("comes from %s, which isn't set", id)
	}
	return text, nil
}

func (r *reader) secretInFile(keeper *source.Node, pointer string) (string, error) {
	path := source.Rehome(keeper.At("path").Text(), r.home, ".openclaw")
	if pointer == "value" {
		return secretFile(path)
	}
	found, err := source.JSONTree(path)
	for _, key := range strings.Split(pointer, "/")[1:] {
		found = found.At(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
	}
	if err != nil || found.Text() == "" {
		return "", fmt.Errorf("comes from %s in %s, which can't be read", pointer, path)
	}
	return found.Text(), nil
}

func secretFile(path string) (string, error) {
	text, err := source.Text(path)
	if err != nil {
		return "", fmt.Errorf("comes from %s, which can't be read", path)
	}
	return strings.TrimSpace(string(text)), nil
}

// key reads a secret that can be done without, and reports one that can't be had.
func (r *reader) key(ctx context.Context, what string, value *source.Node) string {
	text, err := r.secret(ctx, value)
	if err != nil {
		r.Leave(what, "it "+err.Error())
	}
	return text
}
