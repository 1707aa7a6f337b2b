//go:build unix

package main

import (
	"errors"
	"reflect"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/settings"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const followEvery = time.Second

var errHostGone = errors.New("the host that started the workbench has ended, so edits of the allow-list would go unseen")

// follow keeps the allow-list and the OAuth app as the config has them, until the server stops.
func (in *invocation) follow(a *app.App, started *settings.Settings) error {
	ctx, log := a.Bench.Life, a.Bench.Log
	var seen, applied *settings.Settings
	for complaint := ""; pause.For(ctx, followEvery) == nil; {
		now, _, err := in.load(ctx, nil)
		// An editor may be half-way through saving, and half of a list would sign people out.
		steady := reflect.DeepEqual(now, seen)
		if seen = now; err == nil && steady && !reflect.DeepEqual(now, applied) {
			if err = a.SignIn.Apply(now); err == nil {
				if applied != nil {
					log.Info("the allow-list and the OAuth app follow the config; other settings wait for a restart", "allowed", now.AllowedGitHubIDs)
				}
				if applied = now; now.SignInConfigured() && !started.SignInConfigured() {
					log.Info("sign-in is configured; start the workbench again for other machines to reach it")
				}
			}
		}
		switch {
		case status.Code(err) == codes.Unavailable:
			return errHostGone
		case err == nil || ctx.Err() != nil:
			complaint = ""
		case sdk.ErrorText(err) != complaint:
			complaint = sdk.ErrorText(err)
			log.Error("an edit of the config isn't in force, and the last good allow-list stays", "error", complaint)
		}
	}
	return nil
}

// keepTunnel opens the tunnel again whenever it fails. The server runs with it or without.
func (in *invocation) keepTunnel(a *app.App, s *settings.Settings) {
	const soonest, latest = time.Second, 5 * time.Minute
	ctx, log := a.Bench.Life, a.Bench.Log
	request := &reefv1.OpenTunnelRequest{
		Provider: "ngrok", Settings: map[string]string{"auth_token": s.NgrokAuthToken, "domain": s.NgrokDomain},
		To: &reefv1.TunnelRequest{Host: a.Address.IP.String(), Port: uint32(a.Address.Port), Https: true},
	}
	if a.Address.IP.IsUnspecified() {
		request.To.Host = "127.0.0.1"
	}
	for wait := soonest; ; wait = min(2*wait, latest) {
		stream, err := in.control.OpenTunnel(ctx, request)
		for err == nil {
			var public *reefv1.TunnelAddress
			if public, err = stream.Recv(); err == nil {
				log.Info("the tunnel is open", "url", public.GetUrl())
				wait = soonest
			}
		}
		if ctx.Err() == nil {
			log.Error("the tunnel is closed", "error", sdk.ErrorText(err), "retry_in", wait)
		}
		if pause.For(ctx, wait) != nil {
			return
		}
	}
}
