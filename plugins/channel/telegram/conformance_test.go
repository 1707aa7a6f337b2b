package telegram_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/plugins/channel/telegram"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, telegram.Plugin(), platform)
}

func platform(t *testing.T) conformance.Platform {
	server := telegramtest.New(t)
	id := func(sender string) int64 {
		n, err := strconv.ParseInt(sender, 10, 64)
		testkit.Must(t, err)
		return n
	}
	var last telegramtest.Update
	return conformance.Platform{
		Settings: object{"bot_token": server.Token, "api_url": server.URL},
		Wrong:    object{"bot_token": "1:mistyped"},
		Owner:    "101", Stranger: "999", CatchesUp: true,
		Say:        func(sender, text string) { last = server.Say(id(sender), text) },
		SayUnknown: func(sender string) { server.Post(id(sender), id(sender), object{"hologram": object{}}) },
		Repeat:     func() { server.Reoffer(last) },
		Drop:       server.Drop,
		Shown: func(sender string) (texts []string) {
			for _, m := range server.Messages(id(sender)) {
				texts = append(texts, m.Shown)
			}
			return texts
		},
		Press: func(sender, label string) bool {
			for _, m := range server.Messages(id(sender)) {
				if slices.ContainsFunc(m.Buttons, func(b telegramtest.Button) bool { return b.Label == label }) {
					server.Press(id(sender), m, label)
					return true
				}
			}
			return false
		},
		SayImage: func(sender, _ string, data []byte) {
			server.Post(id(sender), id(sender), object{"photo": []object{server.AddFile(data)}})
		},
		Files: func(sender string) (files [][]byte) {
			for _, m := range server.Messages(id(sender)) {
				if m.File != nil {
					files = append(files, m.File.Data)
				}
			}
			return files
		},
	}
}
