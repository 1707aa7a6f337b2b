package control

import (
	"context"
	"fmt"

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
	return withCore(s, func(c *core) (*reefv1.PromptFile, error) { return s.unmasked(c.promptFile(file.GetName())) })
}

// SavePromptFile writes one, and gives its new version.
func (s *Service) SavePromptFile(_ context.Context, file *reefv1.PromptFile) (*reefv1.PromptFile, error) {
	return withCore(s, func(c *core) (*reefv1.PromptFile, error) {
		doc := workspace.Document{Name: file.GetName(), Content: file.GetContent(), Version: file.GetVersion()}
		if _, err := s.unmasked(file, nil); err != nil {
			return nil, err
		} else if err := workspace.Save(c.gate.Rules, c.config.Workspace, doc); err != nil {
			return nil, err
		}
		return c.promptFile(file.GetName())
	})
}

// unmasked refuses a file that holds a secret. No method gives one out, and saving a masked copy would lose it.
func (s *Service) unmasked(file *reefv1.PromptFile, err error) (*reefv1.PromptFile, error) {
	if err == nil && s.secrets.String(file.GetContent()) != file.GetContent() {
		return nil, fmt.Errorf("%s holds a configured secret, so it can be edited only on the machine", file.GetName())
	}
	return file, err
}

func (c *core) promptFile(name string) (*reefv1.PromptFile, error) {
	doc, err := workspace.Open(c.gate.Rules, c.config.Workspace, name)
	file := &reefv1.PromptFile{Name: name, Content: doc.Content, Version: doc.Version, Size: uint32(len(doc.Content))}
	if !doc.Modified.IsZero() {
		file.Modified = transcript.Time(doc.Modified.Unix(), c.config.Zone)
	}
	return file, err
}
