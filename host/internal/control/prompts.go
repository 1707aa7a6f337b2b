package control

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/host/internal/transcript"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/reefv1"
)

// ListPromptFiles lists the prompt files and the daily notes. Opening one says why it can't be read, if so.
func (s *Service) ListPromptFiles(context.Context, *reefv1.Empty) (*reefv1.PromptFileList, error) {
	return withCore(s, func(c *core) (*reefv1.PromptFileList, error) {
		list := &reefv1.PromptFileList{}
		for _, name := range workspace.Documents(c.config.Workspace) {
			file, _ := c.promptFile(name)
			file.Name, file.Content = s.Mask(name), ""
			list.Files = append(list.Files, file)
		}
		return list, nil
	})
}

// GetPromptFile reads one.
func (s *Service) GetPromptFile(_ context.Context, file *reefv1.PromptFile) (*reefv1.PromptFile, error) {
	return withCore(s, func(c *core) (*reefv1.PromptFile, error) {
		found, err := c.promptFile(file.GetName())
		if err = cmp.Or(err, s.refuseSecrets(found)); err != nil {
			return nil, err
		}
		return found, nil
	})
}

// SavePromptFile writes one, and gives its new version.
func (s *Service) SavePromptFile(_ context.Context, file *reefv1.PromptFile) (*reefv1.PromptFile, error) {
	return withCore(s, func(c *core) (*reefv1.PromptFile, error) {
		doc := workspace.Document{Name: file.GetName(), Content: file.GetContent(), Version: file.GetVersion()}
		if err := s.refuseSecrets(file); err != nil {
			return nil, err
		} else if err := workspace.Save(c.gate.Rules, c.config.Workspace, doc); err != nil {
			return nil, err
		}
		return c.promptFile(file.GetName())
	})
}

// refuseSecrets refuses a file that holds one. No method gives one out, and saving a masked copy would lose it.
func (s *Service) refuseSecrets(file *reefv1.PromptFile) error {
	text := file.GetContent()
	if s.secrets.String(text) == text {
		return nil
	}
	holder := "a provider's or a plugin's key"
	if cfg, secrets, err := s.presentSecrets(); err == nil {
		if secrets.String(text) == text {
			return nil
		}
		holder = cmp.Or(cfg.SecretIn(text, secrets), holder)
	}
	return fmt.Errorf("%s holds a configured secret, the value of %s; remove either of them, or edit the file on the machine", file.GetName(), holder)
}

// presentSecrets leaves out the values that are masked only because they were once configured.
func (s *Service) presentSecrets() (*config.Config, *redact.Secrets, error) {
	secrets := &redact.Secrets{}
	cfg, err := config.Load(s.at, s.catalog(), s.opts.Overrides, secrets)
	if err != nil {
		return nil, nil, err
	}
	s.addVariables(secrets)
	router := &routing.Router{Config: cfg, Catalog: s.catalog(), Secrets: secrets}
	router.Overview() // This and reading the profiles note each key that they meet.
	_, err = router.Keys().Read()
	return cfg, secrets, err
}

func (c *core) promptFile(name string) (*reefv1.PromptFile, error) {
	doc, err := workspace.Open(c.gate.Rules, c.config.Workspace, name)
	file := &reefv1.PromptFile{Name: name, Content: doc.Content, Version: doc.Version, Size: uint32(len(doc.Content)), Template: workspace.Unedited(c.config.Workspace, name)}
	if !doc.Modified.IsZero() {
		file.Modified = transcript.Time(doc.Modified.Unix(), c.config.Zone)
	}
	return file, err
}
