package main

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	apiVersion      = "10"
	requestTimeout  = 2 * time.Minute // Enough for the largest upload on a slow line.
	downloadTimeout = 10 * time.Minute
	// maxPause is how long a request waits for its turn. The host schedules a longer wait.
	maxPause = time.Second
	// maxReadWait is how long a read sits out a rate limit.
	maxReadWait = time.Minute
)

// api is Discord's HTTP API. Each of its errors holds a [reefv1.Failure].
type api struct {
	service chatapi.Service
	base    string
	token   string
	rest    *discordgo.Session
	// date is Discord's clock at its last answer, in Unix seconds. A board without a battery may be days out.
	date atomic.Int64
}

func newAPI(service chatapi.Service, base, token string) *api {
	a := &api{service: service, base: base, token: token}
	a.rest = a.newSession()
	return a
}

// newSession leaves every retry and reconnection to the host.
func (a *api) newSession() *discordgo.Session {
	session, _ := discordgo.New("Bot " + a.token) // It never fails.
	session.Client = &http.Client{Transport: a, Timeout: requestTimeout}
	session.MaxRestRetries, session.ShouldRetryOnRateLimit, session.ShouldReconnectOnError = 0, false, false
	return session
}

// RoundTrip turns a refusal into an error before discordgo sees it, which would lose the status of some.
func (a *api) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.service.Do(request)
	if err != nil {
		return nil, err
	}
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		date = time.Now()
	}
	a.date.Store(date.Unix())
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	return nil, a.refused(response)
}

// call makes one attempt, and reads the answer into result unless that is nil.
func (a *api) call(ctx context.Context, method, path string, payload, result any, files ...*discordgo.File) error {
	contentType, body, err := encode(payload, files)
	if err != nil {
		return err
	}
	bucket, err := a.takeTurn(method, path)
	if err != nil {
		return err
	}
	answer, err := a.rest.RequestWithLockedBucket(method, a.base+path, contentType, body, bucket, 0, discordgo.WithContext(ctx))
	if err == nil && result != nil {
		err = json.Unmarshal(answer, result)
	}
	if err != nil {
		return a.explain(err, interrupted, "gave no usable answer")
	}
	return nil
}

// get sits out a rate limit, since giving up on a catch-up would cost a whole new connection.
func (a *api) get(ctx context.Context, path string, result any) error {
	giveUp := time.Now().Add(maxReadWait)
	for {
		err := a.call(ctx, http.MethodGet, path, nil, result)
		failure, _ := reefv1.AsFailure(err)
		if failure.GetKind() != rateLimited || failure.RetryAfter() > time.Until(giveUp) {
			return err
		}
		if pause.For(ctx, failure.RetryAfter()) != nil {
			return err
		}
	}
}

func encode(payload any, files []*discordgo.File) (contentType string, body []byte, err error) {
	switch {
	case len(files) > 0:
		return discordgo.MultipartBodyWithJSON(payload, files)
	case payload != nil:
		body, err = json.Marshal(payload)
	}
	return "application/json", body, err
}

// takeTurn keeps to the limits that Discord's headers have announced. They count by route and channel.
func (a *api) takeTurn(method, path string) (*discordgo.Bucket, error) {
	path, _, _ = strings.Cut(path, "?")
	limiter, route := a.rest.Ratelimiter, strings.Split(path, "/")
	if route[1] == "interactions" { // Each is answered once, so its bucket isn't worth keeping.
		limiter = discordgo.NewRatelimiter()
	}
	bucket := limiter.GetBucket(method + strings.Join(route[:min(len(route), 4)], "/"))
	bucket.Lock()
	wait := limiter.GetWaitTime(bucket, 1)
	bucket.Unlock()
	if wait > maxPause {
		return nil, a.slowDown(wait)
	}
	return limiter.LockBucketObject(bucket), nil
}

func channelPath(id snowflake, below string) string { return "/channels/" + id.String() + below }
