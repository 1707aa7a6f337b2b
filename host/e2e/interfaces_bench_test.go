package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// firstOwner is the first of the owner's Telegram accounts. Each message has its own, since a chat gets one reply a second.
const firstOwner, benchOwners = 1000, 500

// replyMark is in each reply. As one character, it can't be split between two pieces of a stream.
const replyMark = "∎"

// benchJob is a turn: what the person says, and the model's replies.
type benchJob struct {
	name    string
	text    string
	replies []modelserver.Reply
}

// prose is made-up text with about so many bytes.
func prose(random *rand.Rand, size int) string {
	words := strings.Fields("the reef tide coral 珊瑚 lagoon риф drifts under warm shallow water, while `kelp` and **sand** settle. Then\n")
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[random.IntN(len(words))] + []string{" ", " ", " ", " ", " ", " ", " ", "\n"}[random.IntN(8)])
	}
	return text.String()
}

// byWords streams a reply a word at a time, as services do.
func byWords(text string) modelserver.Reply {
	var body strings.Builder
	for word := range strings.SplitAfterSeq(replyMark+" "+text, " ") {
		fmt.Fprintf(&body, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", quoted(word))
	}
	return modelserver.Reply{Body: body.String() + "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"}
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text)
	return encoded
}

func benchJobs(f *fixture) []benchJob {
	random := rand.New(rand.NewPCG(1, 1))
	f.write(filepath.Join(f.workspace, "small.txt"), prose(random, 2<<10))
	f.write(filepath.Join(f.workspace, "large.txt"), prose(random, 8<<20))
	for i := range 2000 {
		f.write(filepath.Join(f.workspace, "tree", fmt.Sprint(i%40), fmt.Sprint(i, ".txt")), prose(random, 4<<10))
	}
	using := func(name, tool string, pairs ...string) benchJob {
		return benchJob{name, "Please see to it, and tell me.", []modelserver.Reply{calls(tool, pairs...), says(replyMark)}}
	}
	return []benchJob{
		{"answer", "Is there anything new today?", []modelserver.Reply{says(replyMark)}},
		{"message-4KB", prose(random, 4000), []modelserver.Reply{says(replyMark)}},
		{"message-60KB", prose(random, 55<<10), []modelserver.Reply{says(replyMark)}},
		{"reply-3KB", "Tell me about reefs.", []modelserver.Reply{byWords(prose(random, 3000))}},
		{"reply-100KB", "Tell me all about reefs.", []modelserver.Reply{byWords(prose(random, 100<<10))}},
		using("read-2KB", "file_read", "path", "small.txt"),
		using("read-8MB", "file_read", "path", "large.txt"),
		using("write-100KB", "file_write", "path", "new.txt", "content", prose(random, 100<<10)),
		using("search-2000-files", "content_search", "pattern", "kelp+ tide absent"),
		using("command", "shell", "command", "wc -l small.txt"),
		using("remember", "memory_store", "key", "tide", "content", prose(random, 200)),
	}
}

// benchInterfaces each start what they need, and give a function that takes a turn in a new conversation and returns what came back.
var benchInterfaces = []struct {
	name string
	open func(*chatFixture) func(text string) string
}{
	{"command", func(c *chatFixture) func(string) string {
		return func(text string) string { return c.host("agent", "-m", text) }
	}},
	{"command-to-daemon", func(c *chatFixture) func(string) string {
		c.daemon()
		return func(text string) string { return c.host("agent", "-m", text) }
	}},
	{"webhook", func(c *chatFixture) func(string) string {
		d := c.daemon()
		token := d.gatewayToken()
		return func(text string) string { return d.webhook(token, "", fmt.Sprintf(`{"message": %s}`, quoted(text))) }
	}},
	{"openai-stream", func(c *chatFixture) func(string) string {
		d := c.daemon()
		token := d.gatewayToken()
		return func(text string) string {
			body := fmt.Sprintf(`{"model": "reef", "stream": true, "messages": [{"role": "user", "content": %s}]}`, quoted(text))
			return d.askGateway("POST", "/v1/chat/completions", body, "Authorization", "Bearer "+token)
		}
	}},
	{"acp", func(c *chatFixture) func(string) string {
		editor, _ := c.acpOnStdio()
		return func(text string) string {
			id := editor.request("session/prompt", fmt.Sprintf(`{"sessionId": %q, "prompt": [{"type": "text", "text": %s}]}`, editor.newSession(), quoted(text)))
			var heard []byte
			for line := range editor.in { // The client's own checks would take most of the time.
				if heard = append(heard, line...); bytes.Contains(line, []byte(`"id":"`+id+`"`)) {
					break
				}
			}
			return string(heard)
		}
	}},
	{"telegram", func(c *chatFixture) func(string) string {
		c.daemon()
		chat := int64(firstOwner)
		return func(text string) string {
			chat++
			c.telegram.Say(chat, text)
			return c.telegram.AwaitText(chat, replyMark).Shown
		}
	}},
}

// BenchmarkInterfaces takes each job through each way in, and reports the median time.
func BenchmarkInterfaces(b *testing.B) {
	var owners []string
	for i := range benchOwners {
		owners = append(owners, fmt.Sprintf("'telegram:%d'", firstOwner+i))
	}
	top := fmt.Sprintf("owner = [%s]\nautonomy.max_actions_per_hour = 100000\ngateway.webhook_rate_limit_per_minute = 0", strings.Join(owners, ", "))
	for _, way := range benchInterfaces {
		b.Run(way.name, func(b *testing.B) {
			c := newChatFixture(b, top, "allowed_users = ['*']")
			jobs, ask := benchJobs(c.fixture), way.open(c)
			for _, job := range jobs {
				b.Run(job.name, func(b *testing.B) {
					var times []time.Duration
					for b.Loop() {
						time.Sleep(50 * time.Millisecond) // Telegram takes 30 messages a second.
						c.model.Forget()
						c.model.Add(job.replies...)
						began := time.Now()
						reply := ask(job.text)
						times = append(times, time.Since(began))
						if !strings.Contains(reply, replyMark) || strings.HasPrefix(c.lastMessage(), "Error") {
							b.Fatalf("the reply is %.500q, after %.500q", reply, c.lastMessage())
						}
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(medianMillis(times), "ms")
				})
			}
		})
	}
}

func medianMillis(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
