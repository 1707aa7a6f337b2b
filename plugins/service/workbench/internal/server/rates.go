package server

import (
	"net/http"
	"net/netip"

	lru "github.com/hashicorp/golang-lru"
	"golang.org/x/time/rate"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// allowance is so many requests at once, and then so many a second.
type allowance struct {
	burst     int
	perSecond rate.Limit
}

var (
	// signInRate is for an address, which behind a proxy is everyone's.
	signInRate  = allowance{120, 2}
	accountRate = allowance{2000, 200}
)

// rates remembers the latest callers.
type rates struct{ limiters *lru.Cache }

func newRates() *rates {
	limiters, _ := lru.New(10_000) // The size is positive.
	return &rates{limiters}
}

func (r *rates) spend(w http.ResponseWriter, key string, a allowance) error {
	r.limiters.ContainsOrAdd(key, rate.NewLimiter(a.perSecond, a.burst))
	found, _ := r.limiters.Get(key)
	if limiter, ok := found.(*rate.Limiter); ok && !limiter.Allow() {
		w.Header().Set("Retry-After", "1")
		return bench.Refuse(http.StatusTooManyRequests, "rate_limited", "that is too many requests; wait a moment")
	}
	return nil
}

// addressKey takes an IPv6 network as one caller, since that is what a line gets.
func addressKey(r *http.Request) string {
	from, _ := netip.ParseAddrPort(r.RemoteAddr) // It is a TCP connection's.
	address := from.Addr().Unmap()
	network, _ := address.Prefix(min(64, address.BitLen()))
	return network.String()
}
