package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/gorilla/websocket"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const (
	permanent    = reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED
	unauthorized = reefv1.FailureKind_FAILURE_KIND_AUTH
	rateLimited  = reefv1.FailureKind_FAILURE_KIND_RATE_LIMITED
	unreachable  = reefv1.FailureKind_FAILURE_KIND_UNREACHABLE
	interrupted  = reefv1.FailureKind_FAILURE_KIND_INTERRUPTED
	notFound     = reefv1.FailureKind_FAILURE_KIND_NOT_FOUND
)

// The error codes of the HTTP API that call for something of their own.
const (
	codeNoAccess      = 50001
	codeNoDMs         = 50007
	codeNoPermission  = 50013
	codeNoVoice       = 50173
	codeNoMutualGuild = 50278
	codeNoHistory     = 160002
)

// The gateway's close codes after which connecting again is of no use.
const (
	closeBadToken         = 4004
	closeInvalidShard     = 4010 // And all from here to the next.
	closeDisallowedIntent = 4014
)

const (
	fixToken  = "copy it again with Reset Token, on the Bot page at https://discord.com/developers/applications"
	badToken  = "Discord refused bot_token: " + fixToken
	noIntent  = "Discord doesn't let the bot read messages: turn on Message Content Intent, on the Bot page at https://discord.com/developers/applications"
	maxRefuse = 64 << 10
)

// refusal is a failure with Discord's code for it.
type refusal struct {
	*reefv1.Failure
	code int
}

func (r *refusal) Unwrap() error { return r.Failure }

func codeOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.code
	}
	return 0
}

func (a *api) refused(response *http.Response) error {
	var said struct {
		Code       int     `json:"code"`
		Message    string  `json:"message"`
		RetryAfter float64 `json:"retry_after"`
	}
	body, _ := a.service.Read(response, maxRefuse)
	_ = json.Unmarshal(body, &said) // Discord's front answers in HTML, and then the status says it all.
	status := response.StatusCode
	switch status {
	case http.StatusUnauthorized:
		return reefv1.Failf(unauthorized, badToken)
	case http.StatusTooManyRequests:
		return a.slowDown(cmp.Or(time.Duration(said.RetryAfter*float64(time.Second)), chatapi.RetryAfter(response.Header), time.Second))
	}
	failure := a.service.Fail(chatapi.KindOf(status), "answered "+strconv.Itoa(status), cmp.Or(said.Message, http.StatusText(status)))
	switch said.Code {
	case codeNoAccess, codeNoPermission:
		failure.Message += "; let the bot view this channel, read its history, and send messages and files in it"
	case codeNoDMs, codeNoMutualGuild:
		failure.Message += "; they must share a server with the bot, and allow direct messages from its members"
	}
	return &refusal{failure, said.Code}
}

func (a *api) slowDown(wait time.Duration) error {
	failure := a.service.Fail(rateLimited, fmt.Sprintf("asks for a pause of %s", wait.Round(time.Millisecond)), "")
	failure.RetryAfterMs = uint32(min(max(wait.Milliseconds()+1, 1), math.MaxUint32))
	return failure
}

// explain finds the failure in one of discordgo's errors, which quote URLs with tokens, or else makes one.
func (a *api) explain(err error, kind reefv1.FailureKind, what string) error {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if failure, ok := reefv1.AsFailure(err); ok {
		return failure
	}
	closed, ok := errors.AsType[*websocket.CloseError](err)
	switch {
	case !ok:
		return a.service.Fail(kind, what, chatapi.Cause(err))
	case closed.Code == closeBadToken:
		return reefv1.Failf(unauthorized, badToken)
	case closed.Code == closeDisallowedIntent:
		return reefv1.Failf(unauthorized, noIntent)
	case closed.Code >= closeInvalidShard && closed.Code < closeDisallowedIntent:
		kind = permanent
	}
	return a.service.Fail(kind, "closed the connection with code "+strconv.Itoa(closed.Code), closed.Text)
}

// isFinal reports whether err is a refusal of one thing, which another try would meet again.
func isFinal(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && !r.Retryable()
}
