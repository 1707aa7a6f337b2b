package email

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-message/mail"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"

	"github.com/reef/reef/plugins/internal/mailkit"
)

const (
	// idPrefix begins the bot's Message-IDs, and the thread follows it. So even an answer with no References finds its way.
	idPrefix = "reef."
	// The store is cut back to maxThreads once in pruneEvery mails, which keeps it within its quota.
	maxThreads, pruneEvery = 5000, 500
)

func ownID(thread, key, domain string) string { return idPrefix + thread + "." + key + "@" + domain }

func threadInID(id string) (thread string, found bool) {
	rest, found := strings.CutPrefix(id, idPrefix)
	thread, _, _ = strings.Cut(rest, ".")
	return thread, found && isDigest(thread)
}

func isOwnID(id string) bool {
	_, found := threadInID(id)
	return found
}

func isDigest(text string) bool {
	return len(text) == digestLength && strings.Trim(text, "0123456789abcdef") == ""
}

// threadOf names a mail's thread after its first mail or, without any Message-ID, after its own id.
func threadOf(h mail.Header, id string) string {
	for _, ancestor := range mailkit.Ancestors(h) {
		if thread, found := threadInID(ancestor); found {
			return thread
		}
	}
	return digest(append(mailkit.Lineage(h), id)[0])
}

// thread is what the next answer in it needs.
type thread struct {
	Subject    string   `json:"subject,omitempty"`
	References []string `json:"references,omitempty"`
	Heard      int64    `json:"heard,omitempty"`
	// Replies counts the bot's mails in the day that began at Since.
	Replies int   `json:"replies,omitempty"`
	Since   int64 `json:"since,omitempty"`
}

func (t thread) repliesToday() int {
	if time.Since(time.Unix(t.Since, 0)) > day {
		return 0
	}
	return t.Replies
}

// threads keeps them by chat and name. A chat's thread with no name counts the replies in all of its others.
type threads struct {
	store sdk.Store
	mu    sync.Mutex
	mails int
}

func threadKey(chat, name string) string { return digest(canonical(chat)) + "/" + name }

func (ts *threads) get(ctx context.Context, key string) (t thread, err error) {
	data, _, err := ts.store.Get(ctx, key)
	_ = json.Unmarshal(data, &t) // A missing one is a new one.
	return t, err
}

func (ts *threads) update(ctx context.Context, key string, change func(*thread)) error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t, err := ts.get(ctx, key)
	if err != nil {
		return err
	}
	change(&t)
	return ts.store.Set(ctx, key, []byte(jsonOf(t)))
}

// heard has the next answer follow this mail.
func (ts *threads) heard(ctx context.Context, at *reefv1.Address, h mail.Header) error {
	if err := ts.pruneIfDue(ctx); err != nil {
		return err
	}
	return ts.update(ctx, threadKey(at.GetChat(), at.GetThread()), func(t *thread) {
		t.Subject, t.References, t.Heard = mailkit.Clip(mailkit.SubjectOf(h), mailkit.MaxLine), mailkit.Lineage(h), time.Now().Unix()
	})
}

func (ts *threads) replied(ctx context.Context, chat, name string) error {
	count := func(t *thread) {
		if t.Replies = t.repliesToday() + 1; t.Replies == 1 {
			t.Since = time.Now().Unix()
		}
	}
	return cmp.Or(ts.update(ctx, threadKey(chat, name), count), ts.update(ctx, threadKey(chat, ""), count))
}

// pruneIfDue forgets first the threads that were never answered, which are strangers', and then the oldest.
func (ts *threads) pruneIfDue(ctx context.Context) error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.mails++; ts.mails%pruneEvery != 1 {
		return nil
	}
	keys, err := ts.store.Keys(ctx, "")
	if len(keys) <= maxThreads {
		return err
	}
	all := make(map[string]thread, len(keys))
	for _, key := range keys {
		all[key], _ = ts.get(ctx, key) // One that can't be read goes first.
	}
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(all[a].Since, all[b].Since), cmp.Compare(all[a].Heard, all[b].Heard))
	})
	for _, key := range keys[:len(keys)-maxThreads] {
		err = cmp.Or(err, ts.store.Delete(ctx, key))
	}
	return err
}
