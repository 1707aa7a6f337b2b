package main

import (
	"net/http"
	"testing"

	"github.com/reef/reef/plugins/channel/internal/conformance"
)

func TestCloudConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, plugin(), cloudPlatform)
}

// poster offers each notification, in order, until the webhook has taken it.
type poster struct {
	gateway string
	waiting [][]byte
	last    []byte
}

func (p *poster) post(body []byte) {
	p.waiting, p.last = append(p.waiting, body), body
	p.retry()
}

func (p *poster) retry() {
	for ; len(p.waiting) > 0; p.waiting = p.waiting[1:] {
		response, err := http.DefaultClient.Do(signed(p.gateway, appSecret, p.waiting[0]))
		if err != nil {
			return
		}
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			return
		}
	}
}

func cloudPlatform(t *testing.T) conformance.Platform {
	g, p := newGraph(t), &poster{}
	return conformance.Platform{
		Settings: g.settings(), Wrong: object{"access_token": "EAAG-mistyped"},
		Owner: ann, Stranger: bob, AllowKey: "allowed_numbers", CatchesUp: true,
		PostTo:     func(gateway string) { p.gateway = gateway },
		Say:        func(sender, text string) { p.post(carrying(from(sender, "text", object{"body": text}))) },
		SayUnknown: func(sender string) { p.post(carrying(from(sender, "hologram", object{}))) },
		Repeat:     func() { p.post(p.last) },
		Drop:       g.CloseClientConnections,
		Shown: func(sender string) (texts []string) {
			p.retry()
			for _, m := range g.messages(sender) {
				texts = append(texts, m.Text.Body+m.Interactive.Body.Text)
			}
			return texts
		},
		Press: func(sender, label string) bool {
			for _, m := range g.messages(sender) {
				for _, choice := range m.choices() {
					if kind := m.Interactive.Type + "_reply"; choice.Title == label {
						p.post(carrying(from(sender, "interactive", object{"type": kind, kind: object{"id": choice.ID, "title": label}})))
						return true
					}
				}
			}
			return false
		},
		SayImage: func(sender, _ string, data []byte) {
			var id string
			g.change(func() { id = g.keep(data) })
			p.post(carrying(from(sender, "image", object{"id": id, "mime_type": "image/png"})))
		},
		Files: func(sender string) (files [][]byte) {
			for _, m := range g.messages(sender) {
				if m.Image != nil {
					g.change(func() { files = append(files, g.file(m.Image.ID)) })
				}
			}
			return files
		},
	}
}
