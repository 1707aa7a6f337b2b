// Package proxy is a browser's only way out. It lets nothing through but during a tool call, and then only to hosts that the call has cleared.
package proxy

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/netguard"
)

// maxHosts bounds what one call asks of the host, and so of the audit log.
const maxHosts = 500

// Gate holds one browser's traffic between calls.
type Gate struct {
	guard *netguard.Guard

	mu   sync.Mutex
	pass *Pass
	// opened is closed when the next pass is issued.
	opened chan struct{}
}

// NewGate returns a gate that is shut.
func NewGate(guard *netguard.Guard) *Gate { return &Gate{guard: guard, opened: make(chan struct{})} }

// Pass keeps the gate open for one call.
type Pass struct {
	gate *Gate
	call context.Context
	host sdk.HostClient
	// asking is held while the policy is asked, which may take as long as a person takes to find a code.
	asking sync.Mutex
	waited time.Duration

	mu       sync.Mutex
	verdicts map[string]func() error
	failures map[string]string
}

// Open lets traffic through until the pass is closed or the call ends.
func (g *Gate) Open(call context.Context, host sdk.HostClient) *Pass {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pass = &Pass{gate: g, call: call, host: host, verdicts: map[string]func() error{}, failures: map[string]string{}}
	close(g.opened)
	g.opened = make(chan struct{})
	return g.pass
}

// admit waits for a call, and has it clear an address.
func (g *Gate) admit(ctx context.Context, address string) (*Pass, error) {
	for {
		g.mu.Lock()
		pass, opened := g.pass, g.opened
		g.mu.Unlock()
		if pass != nil {
			if err := pass.Clear(address); pass.call.Err() == nil {
				return pass, err
			}
		}
		select {
		case <-opened:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Clear judges an address by its host, which the policy is asked about once in a call.
func (p *Pass) Clear(address string) error {
	u, err := p.gate.guard.Check(address)
	if err != nil {
		return err
	}
	origin := (&url.URL{Scheme: u.Scheme, Host: u.Host}).String()
	p.mu.Lock()
	verdict := p.verdicts[u.Hostname()]
	if verdict == nil && len(p.verdicts) < maxHosts {
		verdict = sync.OnceValue(func() error {
			p.asking.Lock()
			defer p.asking.Unlock()
			began := time.Now()
			_, err := p.gate.guard.Clear(p.call, p.host, origin)
			p.waited += time.Since(began)
			return err
		})
		p.verdicts[u.Hostname()] = verdict
	}
	p.mu.Unlock()
	if verdict == nil {
		return fmt.Errorf("one call may reach %d hosts", maxHosts)
	}
	return verdict()
}

// Waited is the time that the policy's answers have taken. It first waits for one that is due.
func (p *Pass) Waited() time.Duration {
	p.asking.Lock()
	defer p.asking.Unlock()
	return p.waited
}

func (p *Pass) fail(host string, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.failures) < maxHosts {
		p.failures[host] = sdk.ErrorText(cause)
	}
}

// Close shuts the gate, and says which hosts weren't reached and why.
func (p *Pass) Close() (notes []string) {
	p.gate.mu.Lock()
	p.gate.pass = nil
	p.gate.mu.Unlock()
	p.Waited() // To end the call would withdraw its question.

	p.mu.Lock()
	defer p.mu.Unlock()
	const mostHosts, mostReasons = 12, 4
	byReason := map[string][]string{}
	for _, host := range slices.Sorted(maps.Keys(p.failures)) {
		reason := p.failures[host]
		if rest, ok := strings.CutPrefix(reason, dial.Canonical(host)+" "); ok {
			reason = "it " + rest
		}
		byReason[reason] = append(byReason[reason], fmt.Sprintf("%.80s", host))
	}
	for i, reason := range slices.Sorted(maps.Keys(byReason)) {
		hosts := byReason[reason]
		if i == mostReasons {
			return append(notes, "Other hosts weren't reached either.")
		} else if more := len(hosts) - mostHosts; more > 0 {
			hosts = append(hosts[:mostHosts], fmt.Sprint(more, " more"))
		}
		notes = append(notes, fmt.Sprintf("Not reached: %s (%.300s).", strings.Join(hosts, ", "), reason))
	}
	return notes
}
