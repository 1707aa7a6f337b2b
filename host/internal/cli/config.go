package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) config() *cobra.Command {
	set := a.command("set KEY VALUE", "Change one key, keeping the rest of the file as it is", func(ctx context.Context, service *control.Service, args []string) error {
		removed, err := service.SetKey(ctx, &reefv1.SetConfigRequest{Key: args[0], Value: args[1]})
		if err != nil {
			return err
		}
		a.tellRemoved(removed)
		diagnosis, err := service.ValidateConfig(ctx, nil)
		for _, finding := range diagnosis.GetFindings() {
			if finding.GetSeverity() != "ok" && strings.Contains(finding.GetMessage(), args[0]) {
				a.tell("note: %s", finding.GetMessage())
			}
		}
		return err
	})
	set.Example = "  host config set autonomy.level full\n  host config set autonomy.allowed_roots '[\"~/projects\"]'"
	set.Flags().SetInterspersed(false) // So that a value may start with a minus.
	return group("config", "Read, change and check config.toml",
		a.completing(configKeys, a.listing("get [KEY]", "Print the value in force, with secrets masked", a.getConfig)),
		a.completing(configKeys, set),
		a.completing(configKeys, a.command("unset KEY", "Remove a key, so that its default applies", a.unset(""))),
		a.listing("validate", "List everything that is wrong with the file", func(ctx context.Context, service *control.Service, _ []string) error {
			return a.printFindings(service.ValidateConfig(ctx, nil))
		}),
		a.listing("schema", "Print the JSON Schema, with each plugin's table", func(ctx context.Context, service *control.Service, _ []string) error {
			schema, err := service.GetConfigSchema(ctx, nil)
			if err != nil {
				return err
			}
			return printJSON(json.RawMessage(schema.GetJson()))
		}),
	)
}

func done(_ *reefv1.Empty, err error) error { return err }

func (a *app) getConfig(ctx context.Context, service *control.Service, args []string) error {
	value, err := service.GetConfig(ctx, &reefv1.ConfigKey{Key: strings.Join(args, "")})
	if err != nil {
		return err
	}
	var text string
	if !a.json && json.Unmarshal([]byte(value.GetJson()), &text) == nil {
		_, err = fmt.Println(text)
		return err
	}
	return printJSON(json.RawMessage(value.GetJson()))
}

// keyIn is the key of a name in a table, or the name itself if that is a whole key.
func keyIn(table, name string) string {
	if table == "" {
		return name
	}
	return table + "." + strconv.Quote(name)
}

func (a *app) tellRemoved(keys []string) {
	if len(keys) > 0 {
		a.tell("Removed what was set for the previous provider: %s.", strings.Join(keys, ", "))
	}
}

func (a *app) unset(table string) action {
	return func(ctx context.Context, service *control.Service, args []string) error {
		removed, err := service.UnsetKey(ctx, keyIn(table, args[0]))
		if err == nil {
			a.tellRemoved(removed)
		}
		return err
	}
}

func (a *app) secrets() *cobra.Command {
	return group("secrets", "Manage the secrets in config.toml",
		a.listing("list", "List them, without their values", a.listSecrets("")),
		a.command("set KEY", "Store one, typed at a prompt or piped in", a.setSecret("")),
		a.command("delete KEY", "Remove one", a.unset("")),
		a.listing("encrypt", "Encrypt those that were written as plain text", func(ctx context.Context, service *control.Service, _ []string) error {
			if _, err := service.EncryptSecrets(ctx, nil); err != nil {
				return err
			}
			return a.listSecrets("")(ctx, service, nil)
		}),
	)
}

func (a *app) envs() *cobra.Command {
	return group("envs", "Manage the variables that commands get; their values are secrets",
		a.listing("list", "List their names", a.listSecrets("envs.")),
		a.command("set NAME [VALUE]", "Set one; without VALUE, type it at a prompt or pipe it in", a.setSecret("envs")),
		a.command("delete NAME", "Remove one", a.unset("envs")),
	)
}

func (a *app) listSecrets(prefix string) action {
	return func(ctx context.Context, service *control.Service, _ []string) error {
		all, err := service.ListSecrets(ctx, nil)
		if err != nil {
			return err
		}
		secrets := slices.DeleteFunc(all.GetSecrets(), func(s *reefv1.StoredSecret) bool { return !strings.HasPrefix(s.GetKey(), prefix) })
		for _, s := range secrets {
			s.Key = strings.TrimPrefix(s.GetKey(), prefix)
		}
		return list(a, secrets, "KEY STORED", func(s *reefv1.StoredSecret) []string { return []string{s.GetKey(), s.GetStorage()} })
	}
}

func (a *app) setSecret(table string) action {
	return func(ctx context.Context, service *control.Service, args []string) (err error) {
		request := &reefv1.SetConfigRequest{Key: keyIn(table, args[0]), Secret: true}
		if len(args) > 1 {
			request.Value = args[1]
		} else if request.Value, err = a.readSecret(ctx, args[0]); err != nil {
			return err
		}
		return done(service.SetConfig(ctx, request))
	}
}
