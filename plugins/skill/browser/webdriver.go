package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
	"github.com/reef/reef/plugins/skill/browser/internal/chrome"
	"github.com/reef/reef/proto/dial"
)

// startWebDriver has the owner's ChromeDriver start a Chromium that uses the gate, and then drives that as any other.
func (p *person) startWebDriver(a *action) (driver, error) {
	base := strings.TrimSuffix(p.WebDriverURL, "/")
	if u, err := url.Parse(base); err != nil || !dial.IsLoopback(u.Hostname()) {
		return nil, errors.New("browser.native_webdriver_url must be on this machine, like http://127.0.0.1:9515, or its pages couldn't be held to the domain rules")
	}
	// A driver keeps its browser when the plugin is killed, so the last one is ended now.
	key := "webdriver/" + p.profile(a.call)
	end := func(ctx context.Context, session string) {
		_, _ = exchange(ctx, http.MethodDelete, base+"/session/"+url.PathEscape(session), "", nil) // It may be gone already.
	}
	if last, found, _ := a.call.Store.Get(a.ctx, key); found {
		end(a.ctx, string(last))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go p.gate.Serve(listener)
	session, debugger, err := p.newSession(a, base, listener.Addr().String())
	release := func(ctx context.Context) {
		if _ = listener.Close(); session != "" {
			end(ctx, session)
		}
	}
	var wire chrome.Wire
	if err == nil {
		err = a.call.Store.Set(a.ctx, key, []byte(session))
	}
	if err == nil {
		wire, err = dialDebugger(a.ctx, debugger)
	}
	if err != nil {
		release(a.ctx)
		return nil, fmt.Errorf("the driver at browser.native_webdriver_url: %w", err)
	}
	return p.connect(a, wire, release)
}

func (p *person) newSession(a *action, base, proxyAddress string) (session, debugger string, err error) {
	type object = map[string]any
	options := object{"args": bridge.Flags(proxyAddress, p.headed(a.call))}
	if p.ChromePath != "" {
		options["binary"] = p.ChromePath
	}
	wanted := object{"browserName": "chrome", "goog:chromeOptions": options, "unhandledPromptBehavior": "ignore"}
	answer, err := exchange(a.ctx, http.MethodPost, base+"/session", "", object{"capabilities": object{"alwaysMatch": wanted}})
	if err != nil {
		return "", "", err
	}
	var reply struct {
		Value struct {
			SessionID, Message string
			Capabilities       struct {
				Chrome struct{ DebuggerAddress string } `json:"goog:chromeOptions"`
			}
		}
	}
	_ = json.Unmarshal(answer.body, &reply) // Then it has no address.
	if debugger = reply.Value.Capabilities.Chrome.DebuggerAddress; debugger == "" {
		err = fmt.Errorf("it started no Chromium: %.400s", cmp.Or(reply.Value.Message, "it must be a ChromeDriver"))
	}
	return reply.Value.SessionID, debugger, err
}

func dialDebugger(ctx context.Context, address string) (wire chrome.Wire, err error) {
	answer, err := exchange(ctx, http.MethodGet, "http://"+address+"/json/version", "", nil)
	if err != nil {
		return wire, err
	}
	var version struct{ WebSocketDebuggerURL string }
	if err := json.Unmarshal(answer.body, &version); err != nil {
		return wire, err
	}
	socket, _, err := websocket.Dial(ctx, version.WebSocketDebuggerURL, nil) //nolint:bodyclose // Dial does.
	if err != nil {
		return wire, err
	}
	socket.SetReadLimit(-1)
	return chrome.Wire{
		Read: func() ([]byte, error) {
			_, data, err := socket.Read(context.Background())
			return data, err
		},
		Write: func(data []byte) error { return socket.Write(context.Background(), websocket.MessageText, data) },
	}, nil
}
