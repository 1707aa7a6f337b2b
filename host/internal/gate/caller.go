package gate

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/reefv1"
)

// declinedKey starts the key that remembers a no to the question about a folder.
const declinedKey = "don't ask about the folder "

// Caller is one turn, as the gate knows it.
type Caller struct {
	Who          policy.Who
	Conversation string
	// From is the chat that the turn came from, if any.
	From chat.Origin
	// Emit reaches the person. It is called concurrently.
	Emit func(*reefv1.Event)
	// CanAnswer says that the person's client shows approvals.
	CanAnswer bool
	// ReachesOwner says that the client puts the questions of someone else's turn to the owner.
	ReachesOwner bool
	// Override asks to pass the spending limits.
	Override bool
	// Dir is the working folder, once Enter has chosen it.
	Dir string

	// asking lets one question be open at a time.
	asking sync.Mutex

	mu    sync.Mutex
	roots []string
	keys  map[string]bool // Replaced, never changed.
	// waited is how long its past questions were open, and waitingSince when the open one was asked.
	waited       time.Duration
	waitingSince time.Time
}

// Roots are the folders that the conversation may use.
func (c *Caller) Roots() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.roots)
}

// MemoryScope is the person's in private. In a group it is the group's, from which guests are kept apart.
func (c *Caller) MemoryScope() string {
	switch group := c.From.Channel + ":group:" + c.From.Chat; {
	case !c.From.Group:
		return c.Who.ID
	case c.Who.Role == policy.Guest:
		return group + ":" + c.From.Sender
	default:
		return group
	}
}

func (c *Caller) granted() map[string]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.keys
}

// Enter begins a turn. folder is where the person is, or "": it becomes the working folder if it is, or is made, a root.
func (g *Gate) Enter(ctx context.Context, c *Caller, folder string) error {
	if stopped := policy.Stopped(&policy.Request{Stop: g.Stop.State()}); stopped != nil {
		return g.refuse(c, "", "a new turn", *stopped)
	}
	return g.Seat(ctx, c, folder)
}

// Seat is Enter without the check of the emergency stop, for a caller that will only Judge.
func (g *Gate) Seat(ctx context.Context, c *Caller, folder string) error {
	if err := g.loadGrants(c); err != nil {
		return err
	}
	c.Dir = c.Roots()[0]
	if folder == "" || c.Who.Role != policy.Owner {
		return nil
	}
	folder, err := policy.Resolve(folder)
	if err != nil {
		return err
	}
	if !isFolder(folder) { // A client may name one of another machine.
		return g.sayUnused(c, folder, "It is no folder of this machine.")
	}
	offerable := c.CanAnswer && !g.Rules.Holds(folder, c.Roots()) && g.Rules.MayBecomeRoot(folder)
	if offerable && !c.granted()[declinedKey+folder] {
		if err := g.offerFolder(ctx, c, folder); err != nil {
			return err
		}
	}
	if g.Rules.Holds(folder, c.Roots()) {
		c.Dir = folder
	} else if offerable {
		return g.sayUnused(c, folder, "It wasn't allowed there. `host approvals list` shows a remembered no, and `host approvals revoke ID` forgets it.")
	}
	return nil
}

// sayUnused keeps an answer about the workspace from passing for one about the person's folder. It says so once a day in a conversation.
func (g *Gate) sayUnused(c *Caller, folder, why string) error {
	if !c.CanAnswer {
		return nil
	}
	first, err := g.Journal.FirstTime("unused "+digest(c.Conversation, folder), time.Now().Add(24*time.Hour))
	if first {
		c.Emit(Notice("Reef works in %s, not in %s. %s", c.Dir, folder, why))
	}
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (g *Gate) offerFolder(ctx context.Context, c *Caller, folder string) error {
	verdict, err := g.ask(ctx, c, Question{
		Question: "Let Reef read and change the files in this folder?",
		Detail:   folder,
		Reason:   "you started here; otherwise it works in its own workspace",
		Keys:     []string{policy.RootKey + folder},
		Declines: declinedKey + folder,
		Choices:  []reefv1.Verdict{reefv1.Verdict_VERDICT_CONVERSATION, reefv1.Verdict_VERDICT_ALWAYS, reefv1.Verdict_VERDICT_DENY},
	})
	if err != nil {
		return err
	}
	g.audit(c, "", folder, outcome(verdict, "it may not become a root"))
	return nil
}

func (g *Gate) loadGrants(c *Caller) error {
	keys := map[string]bool{}
	err := g.Journal.View(func(tx *journal.Tx) error {
		for _, conversation := range []string{"", c.Conversation} {
			saved, err := grants.List(tx, Grant{Who: c.Who.ID, Conversation: conversation}.name())
			if err != nil {
				return err
			}
			for _, grant := range saved {
				keys[grant.Value.Key] = true
			}
		}
		return nil
	})
	roots := g.Rules.Roots()
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if folder, ok := strings.CutPrefix(key, policy.RootKey); ok {
			roots = append(roots, folder)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keys, c.roots = keys, roots
	return err
}
