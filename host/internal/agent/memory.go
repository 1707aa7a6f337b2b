package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/memory"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

const (
	memoryTimeout = 15 * time.Second
	// At most this many memories, of this many characters, travel with a message.
	maxRecalled, maxRecalledLength = 4, 800
	// A message of this many characters is saved. A shorter one says nothing, and a longer one is a document.
	minSaved, maxSaved = 20, 4000
	saidCategory       = memory.SaidCategory
)

func (a *Agent) memoryPlugin() *registry.Plugin { return memory.Plugin(a.Config, a.Catalog) }

// withMemory makes a call that the turn can do without: its failure is a notice.
func (t *turn) withMemory(ctx context.Context, doing string, call func(context.Context, reefv1.MemoryClient) error) {
	if t.memoryPlugin() == nil { // The config has said so, if that is news.
		return
	}
	timed, cancel := context.WithTimeoutCause(ctx, memoryTimeout, supervisor.Overdue{Limit: memoryTimeout})
	defer cancel()
	client, err := t.Memories.For(t.Caller)
	if err == nil {
		err = call(timed, client)
	}
	if _, crashed := errors.AsType[*supervisor.Error](err); crashed && client != nil { // A search, or a store by key, can safely be repeated.
		err = call(timed, client)
	}
	if err != nil && ctx.Err() == nil {
		t.Emit(gate.Notice("Memories couldn't be %s: %v.", doing, err))
	}
}

// recall starts the search for the memories that bear on a message. The function waits for those that the model can't see already.
func (t *turn) recall(ctx context.Context, text string) func() []string {
	result := make(chan *reefv1.EntryList, 1)
	t.background.Go(func() {
		var found *reefv1.EntryList
		t.withMemory(ctx, "recalled", func(ctx context.Context, memory reefv1.MemoryClient) (err error) {
			found, err = memory.Recall(ctx, &reefv1.RecallRequest{Scope: t.MemoryScope(), Query: clip.Head(text, maxSaved), Limit: 2 * maxRecalled})
			return err
		})
		result <- found
	})
	return func() (lines []string) {
		for _, entry := range (<-result).GetEntries() {
			content := clip.Head(t.Secrets.String(entry.GetContent()), maxRecalledLength)
			if len(lines) == maxRecalled || entry.GetScore() < t.Config.Memory.MinRelevanceScore || content == text || t.history.mentions(content) {
				continue
			}
			label := entry.GetKey()
			if entry.GetCategory() == saidCategory {
				label = time.Unix(entry.GetUpdatedAt(), 0).In(t.Config.Zone).Format("the user said on 2006-01-02")
			}
			lines = append(lines, fmt.Sprintf("- %s: %s", label, content))
		}
		return lines
	}
}

// hostsRemarks matches what the host adds to a message about its attachments and images.
var hostsRemarks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)\[(?:Attached: |The attachment |You can't see that image: |An image, shown |Only the first \d+ attachments ).*\]$` +
		`|\[Image \d+: (?:[^][]|\[[^][]*\])*\] ?|\[Voice note\] `)
})

// ownWords is a message without the host's remarks.
func ownWords(text string) string {
	if !strings.Contains(text, "[") {
		return text
	}
	words := strings.TrimSpace(hostsRemarks().ReplaceAllString(text, ""))
	if strings.HasSuffix(words, "):") && !strings.Contains(words, "\n") { // Only the sender's name in a group is left.
		return ""
	}
	return words
}

// autoSave stores what the person said, and then indexes some of the memories that lack vectors.
func (t *turn) autoSave(ctx context.Context, text string) {
	defer t.Memories.CatchUp(ctx, t.Caller)
	text = ownWords(text)
	length := utf8.RuneCountInString(strings.TrimSpace(text))
	if !t.Config.Memory.AutoSave || t.Config.Autonomy.Level == policy.ReadOnly || length < minSaved || length > maxSaved {
		return
	}
	t.withMemory(ctx, "saved", func(ctx context.Context, memory reefv1.MemoryClient) error {
		sum := sha256.Sum256([]byte(text)) // Saying the same again adds nothing.
		entry := &reefv1.Entry{Key: fmt.Sprintf("said_%x", sum[:8]), Content: text, Category: saidCategory, Conversation: t.Conversation}
		_, err := memory.Store(ctx, &reefv1.StoreRequest{Scope: t.MemoryScope(), Entry: entry})
		return err
	})
}
