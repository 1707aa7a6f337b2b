package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

// API is a service that the owner's config names, and that may therefore be private.
type API struct {
	chatapi.Service
	// Base has no slash at its end.
	Base        string
	TimeoutSecs int
}

// NewAPI describes a service whose errors are explained at some JSON paths.
func NewAPI(name, base, key string, timeoutSecs int, explanation ...string) API {
	judge := func(s chatapi.Service, reply chatapi.Reply) error {
		if reply.Status < 400 {
			return nil
		}
		var words []string
		for _, found := range gjson.GetManyBytes(reply.Body, explanation...) {
			if found.Str != "" {
				words = append(words, found.Str)
			}
		}
		if words == nil {
			return nil
		}
		return s.Fail(chatapi.KindOf(reply.Status), "answered "+strconv.Itoa(reply.Status), strings.Join(words, "; "))
	}
	return API{chatapi.Service{Name: name, HTTP: chatapi.NewClient(), Secrets: []string{key}, Judge: judge}, base, timeoutSecs}
}

// Clear puts the service to the host's policy, for its stopped and gated domains. That would refuse any local one.
func (a API) Clear(ctx context.Context, host sdk.HostClient) error {
	u, err := url.Parse(a.Base)
	if err != nil || dial.IsLocal(dial.Canonical(u.Hostname())) {
		return err
	}
	if _, err := host.ClearUrl(ctx, &reefv1.UrlRequest{Url: u.Scheme + "://" + u.Host}); err != nil {
		return errors.New(sdk.ErrorText(err))
	}
	return nil
}

// Ask makes one attempt at a request whose URL continues the base.
func (a API) Ask(ctx context.Context, request chatapi.Request) (chatapi.Reply, error) {
	ctx, stop := Within(ctx, a.TimeoutSecs)
	defer stop()
	request.URL, request.FileLimit = a.Base+request.URL, MaxDownload // Which also lifts the usual time limit.
	reply, err := a.Send(ctx, request)
	if err != nil && ctx.Err() != nil {
		err = a.Fail(chatapi.Interrupted, "didn't answer", context.Cause(ctx).Error())
	}
	return reply, err
}

// JSON is [API.Ask] for an answer that is a JSON object.
func (a API) JSON(ctx context.Context, request chatapi.Request) (gjson.Result, error) {
	reply, err := a.Ask(ctx, request)
	if err != nil {
		return gjson.Result{}, err
	}
	if answer := gjson.ParseBytes(reply.Body); answer.IsObject() && json.Valid(reply.Body) {
		return answer, nil
	}
	return gjson.Result{}, a.Misfit()
}

// Misfit is the error for an answer in another form than the service's.
func (a API) Misfit() error {
	return a.Fail(chatapi.Interrupted, "didn't answer as its API does; check its address and the proxy", "")
}
