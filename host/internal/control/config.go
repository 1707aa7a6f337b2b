package control

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/proto/reefv1"
)

// GetConfigSchema describes the whole file. It doesn't read the file.
func (s *Service) GetConfigSchema(context.Context, *reefv1.Empty) (*reefv1.ConfigValue, error) {
	root, err := config.Schema(s.catalog())
	if err != nil {
		return nil, err
	}
	return s.configValue(root)
}

// GetInitialConfig gives what a new file holds. It doesn't read the file.
func (s *Service) GetInitialConfig(context.Context, *reefv1.Empty) (*reefv1.ConfigValue, error) {
	values, err := config.Initial()
	if err != nil {
		return nil, err
	}
	return s.configValue(values)
}

// GetConfig gives a key's value in force.
func (s *Service) GetConfig(_ context.Context, req *reefv1.ConfigKey) (*reefv1.ConfigValue, error) {
	return withCore(s, func(c *core) (*reefv1.ConfigValue, error) {
		var (
			value any
			err   error
		)
		if req.GetWritten() {
			value, err = c.config.Editable(s.catalog(), req.GetKey(), s.secrets)
		} else {
			value, err = c.config.Get(s.catalog(), req.GetKey())
		}
		if err != nil {
			return nil, err
		}
		return s.configValue(value)
	})
}

func (s *Service) configValue(value any) (*reefv1.ConfigValue, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return &reefv1.ConfigValue{Json: s.Mask(text.String())}, err
}

// SetConfig changes one key in the file.
func (s *Service) SetConfig(ctx context.Context, req *reefv1.SetConfigRequest) (*reefv1.Empty, error) {
	_, err := s.SetKey(ctx, req)
	return &reefv1.Empty{}, err
}

// SetKey is SetConfig, and lists the keys that it removed because they were for the provider that it replaced.
func (s *Service) SetKey(ctx context.Context, req *reefv1.SetConfigRequest) (removed []string, err error) {
	return s.editKey(ctx, req.GetKey(), func(e *config.Editor, key string) ([]string, error) {
		if req.GetSecret() {
			return nil, e.SetSecret(key, req.GetValue())
		}
		return routing.Set(e, s.catalog(), key, req.GetValue())
	})
}

// UnsetConfig removes one key from the file.
func (s *Service) UnsetConfig(ctx context.Context, req *reefv1.ConfigKey) (*reefv1.Empty, error) {
	_, err := s.UnsetKey(ctx, req.GetKey())
	return &reefv1.Empty{}, err
}

// UnsetKey is UnsetConfig, and lists what else it removed, as SetKey does.
func (s *Service) UnsetKey(ctx context.Context, key string) (removed []string, err error) {
	return s.editKey(ctx, key, func(e *config.Editor, key string) ([]string, error) { return routing.Unset(e, s.catalog(), key) })
}

// editKey changes a profile's provider as that profile, so that it is the profile's keys that go with it.
func (s *Service) editKey(ctx context.Context, key string, change func(e *config.Editor, key string) ([]string, error)) (removed []string, err error) {
	at := s.at
	if parts := strings.SplitN(key, ".", 3); len(parts) == 3 && parts[0] == "profiles" && strings.HasSuffix(key, "provider") {
		at, key = at.For(strings.Trim(parts[1], `"'`)), parts[2]
	}
	err = s.editFor(ctx, at, func(e *config.Editor) (err error) {
		removed, err = change(e, key)
		return err
	})
	return removed, err
}

// ChangeConfig makes all of some changes, or none.
func (s *Service) ChangeConfig(ctx context.Context, req *reefv1.ConfigChanges) (*reefv1.Empty, error) {
	if len(req.GetChanges()) > config.MaxChanges {
		return nil, config.ErrTooManyChanges
	}
	return s.edit(ctx, func(e *config.Editor) error { return routing.Change(e, s.catalog(), req.GetChanges()) })
}

func needsTerminal(what string) error {
	return codedError{codes.PermissionDenied, what + " only at this machine's terminal, with the `host` command"}
}

// editFor keeps a token from switching off the checks that are meant to hold against one, and from granting a shell.
func (s *Service) editFor(ctx context.Context, at config.Location, change func(*config.Editor) error) error {
	return s.public(config.Edit(at, s.catalog(), func(e *config.Editor) error {
		if err := change(e); err != nil || s.plugins.AtTerminal(ctx) || !slices.ContainsFunc([]string{"security", "secrets", "workbench"}, func(table string) bool { return e.Changed(table) }) {
			return err
		}
		return needsTerminal("[security], [secrets] and [workbench] can be changed")
	}))
}

func (s *Service) edit(ctx context.Context, change func(*config.Editor) error) (*reefv1.Empty, error) {
	return &reefv1.Empty{}, s.editFor(ctx, s.at, change)
}

// ValidateConfig lists everything that is wrong with the file.
func (s *Service) ValidateConfig(context.Context, *reefv1.Empty) (*reefv1.Diagnosis, error) {
	d := &diagnosis{mask: s.Mask}
	s.checkConfig(d)
	return &d.Diagnosis, nil
}

// checkConfig returns nil if the config doesn't load.
func (s *Service) checkConfig(d *diagnosis) *core {
	c, err := s.core()
	problems, invalid := errors.AsType[config.Invalid](err)
	switch {
	case err != nil && !invalid:
		d.add("config", failing, "%v", err)
	case err == nil:
		problems = c.config.Problems
		if _, err := c.router.Configured(); err != nil && !errors.Is(err, routing.ErrNoProvider) {
			d.add("provider", failing, "%v", err)
		} else if len(problems) == 0 {
			d.add("config", fine, "%s is valid", c.config.File())
		}
	}
	for _, problem := range problems {
		d.add("config", map[bool]string{false: warning, true: failing}[problem.Severity == config.Fatal], "%s", problem)
	}
	return c
}

// ListSecrets names the secrets in the file.
func (s *Service) ListSecrets(context.Context, *reefv1.Empty) (*reefv1.SecretList, error) {
	return withCore(s, func(c *core) (*reefv1.SecretList, error) {
		list := &reefv1.SecretList{}
		for _, secret := range c.config.StoredSecrets() {
			list.Secrets = append(list.Secrets, &reefv1.StoredSecret{Key: secret.Key, Storage: string(secret.Storage)})
		}
		return list, nil
	})
}

// EncryptSecrets encrypts the secrets that the file holds as plain text.
func (s *Service) EncryptSecrets(ctx context.Context, _ *reefv1.Empty) (*reefv1.SecretList, error) {
	if _, err := s.edit(ctx, (*config.Editor).SealAll); err != nil {
		return nil, err
	}
	return s.ListSecrets(ctx, nil)
}
