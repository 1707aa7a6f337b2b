//go:build goolm

package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"maunium.net/go/mautrix"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	callTimeout  = 2 * time.Minute
	fileTimeout  = 10 * time.Minute
	maxRedirects = 5
)

// transport takes mautrix's requests through the owner's proxy.
type transport struct{ chatapi.Service }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t.Do(r) }

func (b *bot) newClient(timeout time.Duration, redirect func(*http.Request, []*http.Request) error) (*mautrix.Client, error) {
	client, err := mautrix.NewClient(b.settings.Homeserver, "", b.settings.AccessToken)
	if err != nil {
		return nil, err
	}
	client.Client = &http.Client{Transport: transport{b.service}, Timeout: timeout, CheckRedirect: redirect}
	return client, nil
}

func stayHome(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// followDownload lets the homeserver hand a download to its CDN, which doesn't get the token.
func followDownload(next *http.Request, via []*http.Request) error {
	if via[0].Method != http.MethodGet || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Authorization")
	return nil
}

// get is for the replies that mautrix's own types would refuse whole for one odd event.
func (b *bot) get(ctx context.Context, result any, query map[string]string, path ...any) error {
	address := b.api.BuildURLWithQuery(append(mautrix.ClientURLPath{"v3"}, path...), query)
	_, err := b.api.MakeRequest(ctx, http.MethodGet, address, nil, result)
	return err
}

// explain turns an error into a failure that the host can act on.
func (b *bot) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*reefv1.Failure](err); ok {
		return failure
	}
	if answer, ok := errors.AsType[mautrix.HTTPError](err); ok {
		return b.judge(answer)
	}
	return b.service.Fail(chatapi.Interrupted, "channel failed", err.Error()) // Such as a full disk, which may pass.
}

func (b *bot) judge(answer mautrix.HTTPError) *reefv1.Failure {
	if answer.Response == nil {
		return b.service.Fail(chatapi.Interrupted, "broke off before answering", chatapi.Cause(answer))
	}
	status, said := answer.Response.StatusCode, cmp.Or(answer.RespError, &mautrix.RespError{})
	kind, what := chatapi.KindOf(status), "answered "+strconv.Itoa(status)
	switch {
	case barsAccount(said.ErrCode):
		kind, what = chatapi.Auth, "bars the bot's account for now"
	case kind == chatapi.Auth:
		what = "refused access_token; " + getToken
	case status == http.StatusRequestEntityTooLarge:
		what = "takes nothing so large"
	case said.ErrCode == "" && kind != chatapi.RateLimited && status < http.StatusInternalServerError:
		// A reverse proxy answers so while the server behind it is away.
		kind, what = chatapi.Interrupted, what+", and not as a homeserver does; check that homeserver is the address of its client API"
	}
	failure := b.service.Fail(kind, what, strings.TrimSpace(said.ErrCode+" "+said.Err))
	wait, _ := said.ExtraData["retry_after_ms"].(float64)
	failure.RetryAfterMs = cmp.Or(uint32(min(max(wait, 0), math.MaxUint32)), uint32(chatapi.RetryAfter(answer.Response.Header).Milliseconds()))
	return failure
}

// barsAccount reports whether an error's code concerns the account and not the call, and so will pass.
func barsAccount(code string) bool {
	return slices.Contains([]string{"M_RESOURCE_LIMIT_EXCEEDED", "M_CONSENT_NOT_GIVEN", "M_USER_SUSPENDED", "M_USER_LOCKED"}, code)
}

// denied reports whether the homeserver itself said no, and would again.
func denied(err error) bool {
	said, ok := errors.AsType[mautrix.RespError](err)
	kind := chatapi.KindOf(said.StatusCode)
	return ok && !barsAccount(said.ErrCode) && (kind == chatapi.Refused || kind == chatapi.NotFound)
}

// cause is an error as the log may show it.
func (b *bot) cause(err error) string { return reefv1.ErrorText(b.explain(err)) }
