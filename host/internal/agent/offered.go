package agent

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/registry"
)

// offeredListing is that of the servers that the owner's client has named for this conversation, or nil.
// It is never stored, and its plugin has a process of its own.
func (t *turn) offeredListing(p *registry.Plugin) *listing {
	if len(t.servers) == 0 || t.Who.Role != policy.Owner {
		return nil
	}
	for _, server := range t.servers {
		for _, value := range server.GetEnv() {
			t.Secrets.Add(value)
		}
	}
	offered, _ := json.Marshal(t.servers) // They hold only strings.
	key := opaque(p.Name, fmt.Sprintln(t.listingKey(p), t.Conversation, string(offered)))
	if known, ok := t.Host.offered.Load(key); ok {
		return known.(*listing)
	}
	for old, known := range t.Host.offered.Range {
		if l := known.(*listing); time.Since(l.At) > time.Hour && !t.Plugins.Running(l.plugin) {
			t.Host.offered.Delete(old)
		}
	}
	twin := *p
	twin.Offered = string(offered)
	return &listing{Key: key, plugin: &twin}
}
