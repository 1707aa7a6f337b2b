package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

// chatApp is the host's one channel, and what surrounds it.
type chatApp struct {
	token                                    string
	owners                                   []string
	daemon, noManager, keyOnlyInShell, links bool
	// changes are the calls that changed something.
	changes []string
}

func (h *host) with(f func(*chatApp)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f(&h.chatApp)
}

func (h *host) app() (copied chatApp) {
	h.with(func(a *chatApp) { copied = *a })
	return copied
}

func (h *host) note(format string, args ...any) {
	h.with(func(a *chatApp) { a.changes = append(a.changes, fmt.Sprintf(format, args...)) })
}

func (h *host) ListChannels(context.Context, *reefv1.Empty) (*reefv1.ChannelList, error) {
	channel := &reefv1.ChannelInfo{Name: "pigeon", Status: "stopped", Owners: h.app().owners, Links: h.app().links}
	channel.Settings = []*reefv1.ChannelSetting{{Key: "bot_token", Description: "From the loft", Secret: true, Asked: true, Set: h.app().token != ""}, {Key: "proxy_auth", Secret: true}}
	if h.app().links {
		channel.Settings = append(channel.Settings, &reefv1.ChannelSetting{Key: "port", Asked: true, Value: "1"},
			&reefv1.ChannelSetting{Key: "wing", Asked: true, Value: "left", Choices: []string{"left", "right"}})
	}
	if h.app().token == "" {
		channel.Status = "not set up"
	}
	return &reefv1.ChannelList{Channels: []*reefv1.ChannelInfo{channel}}, nil
}

func (h *host) ConfigureChannel(_ context.Context, req *reefv1.ChannelValues) (*reefv1.Empty, error) {
	values := req.GetValues()
	if values["port"] == "1x" {
		return nil, errors.New("port must be a number")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		h.note("%s=%s", key, values[key])
	}
	if token := values["bot_token"]; token != "" {
		h.with(func(a *chatApp) { a.token = token })
	}
	return &reefv1.Empty{}, nil
}

func (h *host) LinkChannel(_ *reefv1.ChannelName, steps reefv1.Control_LinkChannelServer) error {
	h.with(func(a *chatApp) { a.token = "linked" })
	return steps.Send(&reefv1.LinkStep{Text: "Scan this", Qr: "coo"})
}

func (h *host) RemoveChannel(_ context.Context, req *reefv1.ChannelName) (*reefv1.Empty, error) {
	h.with(func(a *chatApp) { a.token = "" })
	h.note("remove %s", req.GetName())
	return &reefv1.Empty{}, nil
}

func (h *host) DiagnoseChannels(context.Context, *reefv1.ChannelName) (*reefv1.Diagnosis, error) {
	finding := &reefv1.Finding{Subject: "pigeon", Severity: "ok", Message: "signed in as @coo"}
	if h.app().token == "wrong" {
		finding = &reefv1.Finding{Subject: "pigeon", Severity: "error", Message: "the loft refused\x1b[2J"}
	}
	return &reefv1.Diagnosis{Findings: []*reefv1.Finding{finding}}, nil
}

func (h *host) PairChannel(_ context.Context, req *reefv1.ChannelSender) (*reefv1.PairingCode, error) {
	h.note("pair %s %t", req.GetChannel(), req.GetOwner())
	return &reefv1.PairingCode{Command: "/bind 123456"}, nil
}

func (h *host) GetDaemon(context.Context, *reefv1.Empty) (*reefv1.DaemonState, error) {
	if h.app().daemon {
		return &reefv1.DaemonState{Pid: 7}, nil
	}
	return &reefv1.DaemonState{}, nil
}

func (h *host) ManageService(_ context.Context, req *reefv1.ServiceRequest) (*reefv1.ServiceState, error) {
	switch {
	case h.app().noManager:
		return nil, errors.New("no systemd")
	case req.GetAction() == "install" && h.app().keyOnlyInShell && !req.GetSaveEnv():
		return nil, status.Error(codes.FailedPrecondition, "Reef reads FOUND_KEY from this shell")
	case req.GetAction() != "status":
		h.note("%s", req.GetAction())
	}
	return &reefv1.ServiceState{}, nil
}

// connect chooses the channel, in the given circumstances.
func connect(t *testing.T, circumstances chatApp) *program {
	p := start(t, "acme", nil, "wizard")
	p.with(func(a *chatApp) { *a = circumstances })
	p.answer("already set up to use acme")
	p.answer("from a chat app?", down)
	return p
}

func (p *program) changed(want string) {
	p.t.Helper()
	testkit.Equal(p.t, strings.Join(p.app().changes, "; "), want)
}

func TestConnectingInstallsTheServiceAndWaitsForTheOwner(t *testing.T) {
	p := connect(t, chatApp{keyOnlyInShell: true})
	p.answer("From the loft.")
	p.answer("needs its bot token", "wrong")
	p.see("the loft refused␛")
	p.answer("❯ Change the answers")
	p.answer("Leave it empty", paste(" 12:secret\n"))
	p.see("signed in as @coo")
	p.answer("Install Reef as a service")
	p.see("FOUND_KEY")
	p.answer("Save that copy now?")
	p.see("/bind 123456", "Waiting for your message")
	p.with(func(a *chatApp) { a.owners = []string{"101"} })
	p.see("You are linked.")
	p.exits(0)
	p.count("Waiting for your message", 0)
	p.changed("bot_token=wrong; bot_token=12:secret; install; pair pigeon true")
	testkit.Equal(t, strings.Contains(p.output(), "secret"), false)
}

func TestWithoutAServiceManagerTheCodeIsForLater(t *testing.T) {
	p := connect(t, chatApp{noManager: true})
	p.answer("pigeon: bot token", "12:secret")
	p.see("Run `host daemon`", "within an hour", "/bind 123456")
	p.exits(0)
}

func TestARunningDaemonNeedsNoServiceAndTheWaitCanBeSkipped(t *testing.T) {
	p := connect(t, chatApp{daemon: true, token: "12:old"})
	p.answer("Leave it empty")
	p.answer("❯ Skip")
	p.exits(0)
	p.changed("pair pigeon true")
}

func TestALinkedOwnerGetsNoCode(t *testing.T) {
	p := connect(t, chatApp{token: "12:old", owners: []string{"101"}})
	p.answer("Leave it empty")
	p.answer("Install Reef as a service", down)
	p.see("linked already, as 101")
	p.exits(0)
	p.changed("")
}

func TestGivingUpOnAChannelRemovesIt(t *testing.T) {
	p := start(t, "", nil, "wizard", "--channels-only")
	p.answer("from a chat app?", down)
	p.answer("pigeon: bot token", "wrong")
	p.answer("What now?", up)
	p.see("❯ Not now")
	p.press(ctrlC)
	p.see("was cancelled")
	p.exits(1)
	p.changed("bot_token=wrong; remove pigeon")
}

func TestAddingANamedChannelAsksEachSettingAndLinksItsAccount(t *testing.T) {
	p := start(t, "", nil, "wizard", "--channel=pigeon")
	p.with(func(a *chatApp) { *a = chatApp{links: true, noManager: true} })
	p.answer("pigeon: bot token", "wrong")
	p.answer("pigeon: port", "x")
	p.answer("pigeon: wing", down)
	p.see("port must be a number")
	p.answer("pigeon: bot token")
	p.answer("pigeon: port", "\x7f")
	p.answer("❯ right")
	p.answer("❯ Link the account")
	p.see("signed in as @coo", "/bind 123456")
	p.exits(0)
	testkit.Equal(t, strings.Contains(p.output(), "█▀▀▀▀▀█"), true)
	p.changed("bot_token=wrong; wing=right; pair pigeon true")
}
