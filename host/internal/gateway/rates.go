package gateway

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/simplelru"

	"github.com/reef/reef/host/internal/config"
)

// window holds the times of the events that still count against a limit.
type window struct {
	mu    sync.Mutex
	times []time.Time
}

// take counts an event, unless the last span has had limit of them. Then it says how long to wait.
func (w *window) take(limit int, span time.Duration) (wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	for len(w.times) > 0 && now.Sub(w.times[0]) >= span {
		w.times = w.times[1:]
	}
	if len(w.times) >= limit {
		return w.times[len(w.times)-limit].Add(span).Sub(now)
	}
	w.times = append(w.times, now)
	return 0
}

// rates has a window for each of the callers that were heard from last.
type rates struct {
	mu      sync.Mutex
	windows *simplelru.LRU
}

func (r *rates) of(key string, maxKeys int) *window {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.windows == nil {
		r.windows, _ = simplelru.NewLRU(maxKeys, nil) // The config holds it above zero.
	}
	r.windows.Resize(maxKeys)
	w, known := r.windows.Get(key)
	if !known {
		w = &window{}
		r.windows.Add(key, w)
	}
	return w.(*window)
}

// limit counts a request against a setting, which is named in the refusal.
func (d *Door) limit(cfg *config.Config, key string, perMinute int, setting string) error {
	if perMinute == 0 {
		return nil
	}
	if wait := d.rates.of(key, cfg.Gateway.RateLimitMaxKeys).take(perMinute, time.Minute); wait > 0 {
		return tooMany(wait, "more than %d requests in a minute; wait, or raise gateway.%s", perMinute, setting)
	}
	return nil
}

func (d *Door) limitRate(cfg *config.Config, key string) error {
	return d.limit(cfg, key, cfg.Gateway.WebhookRateLimitPerMinute, "webhook_rate_limit_per_minute")
}
