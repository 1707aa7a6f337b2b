package main

import (
	"path/filepath"
	"testing"

	"go.mau.fi/whatsmeow/proto/waE2E"

	"github.com/reef/reef/plugins/channel/internal/conformance"
)

func TestWebConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, plugin(), webPlatform)
}

func webPlatform(t *testing.T) conformance.Platform {
	s := newServer(t)
	settings := object{"api_url": s.URL, "session_path": filepath.Join(t.TempDir(), "my session.db")}
	s.link(t, start(t, settings, ""))
	return conformance.Platform{
		Settings: settings, Owner: ann, Stranger: bob, AllowKey: "allowed_numbers", CatchesUp: true,
		Say: s.say,
		SayUnknown: func(sender string) {
			s.post(sender, &waE2E.Message{PollCreationMessage: &waE2E.PollCreationMessage{}}, nil)
		},
		Repeat: func() { s.change(func() { s.offer(s.last) }) },
		Drop:   s.drop,
		Shown: func(sender string) (texts []string) {
			for _, m := range s.inbox(sender) {
				texts = append(texts, m.GetConversation())
			}
			return texts
		},
		SayImage: func(sender, _ string, data []byte) {
			s.post(sender, &waE2E.Message{ImageMessage: s.uploadImage(data)}, nil)
		},
		Files: func(sender string) (files [][]byte) {
			for _, m := range s.inbox(sender) {
				if m.GetImageMessage() != nil {
					files = append(files, s.download(m.GetImageMessage()))
				}
			}
			return files
		},
	}
}
