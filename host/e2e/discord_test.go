package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/discord/discordtest"
)

// discordTable has its ids as numbers, which is how people paste them.
func discordTable(server *discordtest.Server) string {
	return fmt.Sprintf("owner = ['discord:501']\n[channels_config.discord]\nbot_token = %q\napi_url = %q\nguild_id = %s\nallowed_users = [501]\n",
		discordtest.Token, server.URL, discordtest.Guild)
}

func onDiscord(text string) func(discordtest.Message) bool {
	return func(m discordtest.Message) bool { return strings.Contains(m.Content, text) }
}

func TestDiscordChatApprovalAndCatchUp(t *testing.T) {
	server, ann := discordtest.New(t), discordtest.Person("501", "ann")
	f := newFixture(t, discordTable(server)+"[autonomy]\nalways_ask = ['file_write']\n",
		says("Hello, **Ann**."), calls("file_write", "path", "note.txt", "content", "hi"), says("Written."), says("First."), says("Second."))
	f.matches(f.host("channel", "doctor"), `@reef`)
	d, dm := f.daemon(), server.DM(ann.ID)
	server.AwaitConnected()

	server.Post(discordtest.Message{ChannelID: discordtest.General, Author: ann, Content: "<@100> hello", Mentions: []discordtest.User{discordtest.Bot()}})
	server.AwaitSent(discordtest.General, onDiscord("Hello, **Ann**."))
	if !testkit.Eventually(func() bool { return slices.Contains(server.Commands(), "new") }) {
		t.Errorf("the slash commands are %q", server.Commands())
	}

	server.Say(dm, ann, "write a note")
	prompt := server.AwaitSent(dm, func(m discordtest.Message) bool { return len(m.Components) > 0 })
	f.has("note.txt", false)
	if _, ok := server.Press(prompt, ann, prompt.Components[0].Components[0].CustomID).Acknowledged(); !ok {
		t.Error("the press wasn't acknowledged")
	}
	server.AwaitSent(dm, onDiscord("Written."))
	f.has("note.txt", true)

	d.kill()
	server.Drop()
	server.Say(dm, ann, "one")
	server.Say(dm, ann, "two")
	d = f.daemon()
	server.AwaitSent(dm, onDiscord("Second."))
	d.stop()
	var replies []string
	for _, m := range server.Sent(dm) {
		replies = append(replies, m.Content)
	}
	f.matches(strings.Join(replies, "|"), `\|Written\.\|First\.\|Second\.$`)
	if f.matches(f.lastMessage(), `\btwo\b`); len(f.model.Requests()) != 5 {
		t.Errorf("the model was asked %d times", len(f.model.Requests()))
	}
}

func TestDiscordVoiceMessageIsAnsweredAloud(t *testing.T) {
	voice := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hear" {
			_ = json.NewEncoder(w).Encode(map[string]string{"text": "what is the tide with " + r.FormValue("model")})
			return
		}
		_, _ = io.WriteString(w, "ID3\x00")
		_, _ = io.Copy(w, r.Body)
	}))
	t.Cleanup(voice.Close)
	server, ann := discordtest.New(t), discordtest.Person("501", "ann")
	f := newFixture(t, discordTable(server)+fmt.Sprintf(`
		[transcription]
		enabled = true
		api_url = "%[1]s/hear"
		[tts]
		enabled = true
		openai.api_url = "%[1]s/say"
		edge.binary_path = "edge-tts"`, voice.URL), says("It is **high**."))
	f.daemon()
	server.AwaitConnected()
	dm := server.DM(ann.ID)
	server.Post(discordtest.Message{ChannelID: dm, Author: ann, Flags: discordtest.FlagVoice, Attachments: []discordtest.Attachment{
		{Filename: "voice-message.ogg", ContentType: "audio/ogg", Duration: 2, Data: []byte("OggS")},
	}})
	spoken := server.AwaitSent(dm, func(m discordtest.Message) bool { return len(m.Attachments) > 0 })
	f.matches(f.lastMessage(), "what is the tide with whisper-large-v3-turbo")
	f.matches(string(spoken.Attachments[0].Data), `"input":"It is high\.","model":"tts-1","response_format":"mp3","speed":1,"voice":"alloy"`)
}
