package memory

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/simplelru"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/host/internal/supervisor"
	"github.com/reef/reef/proto/reefv1"
)

const (
	// patience is how long a person is kept waiting for an embedding, and rest how long the service is then left alone.
	patience, rest = 2 * time.Second, 30 * time.Second
	// A text is known by this many bytes of its start. If the model refuses that, it is halved down to the least.
	mostBytes, leastBytes = 4000, 250
)

// embedding comes with the cosine that its model gives to unrelated texts.
type embedding struct {
	*reefv1.Embedding
	unrelated float64
}

// isBlank is true of the vector of a text that the service refuses.
func (e embedding) isBlank() bool { return dot(e.GetValues(), e.GetValues()) == 0 }

// embedSoon is for a text that someone waits on. The result is empty if there is none to be had now.
func (c *Client) embedSoon(ctx context.Context, text string) embedding {
	s := c.store
	if !s.HasVectors() || strings.TrimSpace(text) == "" {
		return embedding{}
	}
	text = clip.Bytes(text, mostBytes)
	if known, ok := s.cached(text); ok || s.resting() {
		return known
	}
	timed, cancel := context.WithTimeoutCause(ctx, patience, supervisor.Overdue{Limit: patience})
	defer cancel()
	made, err := c.embed(timed, []string{text}, nil)
	if err != nil {
		if ctx.Err() == nil {
			c.noteOutage(err)
		}
		return embedding{}
	}
	s.remember(text, made[0])
	return made[0]
}

func (s *Store) cached(text string) (embedding, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent != nil {
		if known, ok := s.recent.Get(text); ok {
			return known.(embedding), true
		}
	}
	return embedding{}, false
}

func (s *Store) remember(text string, made embedding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recent == nil {
		s.recent, _ = simplelru.NewLRU(max(1, s.Config.Memory.EmbeddingCacheSize), nil) // It fails only for a size below 1.
	}
	s.recent.Add(text, made)
	s.retryAt = time.Time{}
}

func (s *Store) resting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.retryAt)
}

// noteOutage tells of it once, however long it lasts.
func (c *Client) noteOutage(err error) {
	s := c.store
	s.mu.Lock()
	isNews := s.retryAt.IsZero()
	s.retryAt = time.Now().Add(rest)
	s.mu.Unlock()
	if isNews {
		c.caller.Emit(gate.Notice("Memories are found by keyword only for now: %v.", err))
	}
}

// embed gives an embedding for each of at least one text.
func (c *Client) embed(ctx context.Context, texts []string, refused lastResort) ([]embedding, error) {
	route, err := c.store.route(ctx)
	if err != nil {
		return nil, err
	}
	vectors, err := c.askWhatFits(ctx, route, texts, refused)
	if err != nil {
		return nil, explain(route, err)
	}
	size := len(vectors[0])
	if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) != size }) {
		return nil, explain(route, errors.New("its vectors differ in size"))
	}
	model, err := c.calibrate(ctx, route, size)
	if err != nil {
		return nil, err
	}
	made := make([]embedding, len(vectors))
	for i, values := range vectors {
		made[i] = embedding{&reefv1.Embedding{Space: model.Space, Values: values}, model.Unrelated}
	}
	return made, nil
}

// A lastResort, if there is one, gives the vector of a short text that the service has refused.
type lastResort func(context.Context, *routing.Route, []string) ([][]float32, error)

// askWhatFits asks for less at a time while the service refuses, so that one entry can't stop all indexing.
func (c *Client) askWhatFits(ctx context.Context, route *routing.Route, texts []string, refused lastResort) ([][]float32, error) {
	vectors, err := c.ask(ctx, route, texts)
	switch {
	case !isRefusal(err):
		return vectors, err
	case len(texts) > 1:
		first, err := c.askWhatFits(ctx, route, texts[:len(texts)/2], refused)
		if err != nil {
			return nil, err
		}
		second, err := c.askWhatFits(ctx, route, texts[len(texts)/2:], refused)
		return append(first, second...), err
	case len(texts[0]) > leastBytes:
		return c.askWhatFits(ctx, route, []string{clip.Bytes(texts[0], len(texts[0])/2)}, refused)
	case refused != nil:
		return refused(ctx, route, texts)
	}
	return nil, err
}

// isRefusal reports whether a failure may be due to the texts.
func isRefusal(err error) bool {
	failure, failed := reefv1.AsFailure(err)
	kind := failure.GetKind()
	return failed && (kind == reefv1.FailureKind_FAILURE_KIND_CONTEXT_OVERFLOW || kind == reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED)
}

// giveUp is a [lastResort]. If the service accepts a harmless text and then refuses this one again, its vector is all zeros.
func (c *Client) giveUp(ctx context.Context, route *routing.Route, text []string) ([][]float32, error) {
	harmless, err := c.ask(ctx, route, []string{"Good morning."})
	if err != nil {
		return nil, err
	}
	if vectors, err := c.ask(ctx, route, text); !isRefusal(err) {
		return vectors, err
	}
	clear(harmless[0])
	return harmless, nil
}

// ask makes one call, and gives vectors of length 1.
func (c *Client) ask(ctx context.Context, route *routing.Route, texts []string) ([][]float32, error) {
	s := c.store
	req := &reefv1.EmbedRequest{Endpoint: route.Endpoint, Model: route.Model, Texts: texts}
	if s.Config.Memory.EmbeddingUseDimensions {
		req.Dimensions = uint32(s.Config.Embedder.Dimensions)
	}
	answer, err := s.Gate.Embed(ctx, c.caller, route, reefv1.NewProviderClient(s.Router.Plugins.Conn(route.Preset.Plugin)), req)
	if err != nil {
		return nil, err
	} else if len(answer.GetVectors()) != len(texts) {
		return nil, fmt.Errorf("it gave %d vectors for %d texts", len(answer.GetVectors()), len(texts))
	}
	vectors := make([][]float32, len(texts))
	for i, vector := range answer.GetVectors() {
		if vectors[i] = vector.GetValues(); !normalize(vectors[i]) {
			return nil, errors.New("it gave a vector that is empty, or not all numbers")
		}
	}
	return vectors, nil
}

// normalize leaves a vector of zeros as it is, which is then similar to nothing.
func normalize(v []float32) (ok bool) {
	length := math.Sqrt(dot(v, v))
	for i := range v {
		v[i] = float32(float64(v[i]) / max(length, math.SmallestNonzeroFloat64))
	}
	return len(v) > 0 && length < math.Inf(1)
}

func dot(v, w []float32) (sum float64) {
	for i := range min(len(v), len(w)) {
		sum += float64(v[i]) * float64(w[i])
	}
	return sum
}
