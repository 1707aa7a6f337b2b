package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/sdk"
)

type computerUse struct {
	Endpoint    string   `json:"endpoint,omitempty" default:"http://127.0.0.1:8787/v1/actions" jsonschema:"Where the sidecar takes actions."`
	APIKey      string   `json:"api_key,omitempty" secret:"true" jsonschema:"Its bearer token."`
	TimeoutMS   int      `json:"timeout_ms,omitempty" default:"15000" min:"1" jsonschema:"How long an action may take."`
	AllowRemote bool     `json:"allow_remote_endpoint,omitempty" jsonschema:"Allow an endpoint on another machine."`
	Windows     []string `json:"window_allowlist,omitempty" jsonschema:"The windows that the sidecar is told it may use."`
	MaxX        *int     `json:"max_coordinate_x,omitempty" min:"0" jsonschema:"The furthest right that the mouse may go."`
	MaxY        *int     `json:"max_coordinate_y,omitempty" min:"0" jsonschema:"The furthest down that the mouse may go."`
}

// sidecar hands actions to a program that has the owner's mouse, keyboard and screen.
type sidecar struct{ *skill }

func (p *person) startSidecar(a *action) (driver, error) {
	switch u, err := url.Parse(p.ComputerUse.Endpoint); {
	case !a.call.Owner:
		return nil, errors.New("the computer_use backend has the owner's desktop, which only the owner may use")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("browser.computer_use.endpoint must be an http or https URL")
	case dial.IsLoopback(u.Hostname()):
	case !p.ComputerUse.AllowRemote:
		return nil, errors.New("browser.computer_use.endpoint is on another machine, which needs allow_remote_endpoint = true")
	case u.Scheme != "https" && !dial.IsLocal(dial.Canonical(u.Hostname())):
		return nil, errors.New("browser.computer_use.endpoint is public, and so must be https")
	}
	return &sidecar{p.skill}, nil
}

func (*sidecar) alive() bool                   { return true }
func (*sidecar) leave(context.Context, string) {}
func (*sidecar) stop(context.Context)          {}

func (s *sidecar) do(a *action) (result, error) {
	c := &s.ComputerUse
	if a.reads {
		return result{}, errors.New("with the computer_use backend, nothing only reads: give action desktop, and one that looks as desktop_action")
	}
	if err := c.checkCoordinates(a.request); err != nil {
		return result{}, err
	}
	if a.URL != "" {
		if err := a.admit(string(a.URL)); err != nil {
			return result{}, err
		}
	}
	type object = map[string]any
	ctx, cancel := context.WithTimeoutCause(a.ctx, time.Duration(c.TimeoutMS)*time.Millisecond, fmt.Errorf("it didn't answer in timeout_ms (%d)", c.TimeoutMS))
	defer cancel()
	answer, err := exchange(ctx, http.MethodPost, c.Endpoint, c.APIKey, object{
		"action": a.Action, "params": parameters(*a.request),
		"policy": object{
			"allowed_domains": append([]string{}, s.AllowedDomains...), "window_allowlist": append([]string{}, c.Windows...),
			"max_coordinate_x": c.MaxX, "max_coordinate_y": c.MaxY,
		},
		"metadata": object{"session_name": s.SessionName, "source": "reef.browser", "version": "0.1.0"},
	})
	var out result
	if err == nil {
		out, err = readSidecar(answer)
	}
	if err != nil {
		return out, fmt.Errorf("the sidecar at browser.computer_use.endpoint: %w", err)
	}
	if name := a.Path.String(); out.image == nil && name != "" && name != "." {
		out.notes = []string{"Nothing was saved: the sidecar sent no image."}
	}
	return out, nil
}

// parameters leaves out the path, which the sidecar would write to unchecked.
func parameters(r request) (params map[string]any) {
	r.Path, r.Offset, r.DesktopAction = sdk.Path{}, 0, ""
	encoded, _ := json.Marshal(r) // It has only strings, numbers and booleans.
	_ = json.Unmarshal(encoded, &params)
	delete(params, "action")
	return params
}

func (c *computerUse) checkCoordinates(r *request) error {
	needed := map[string][]string{"mouse_move": {"x", "y"}, "mouse_click": {"x", "y"}, "mouse_drag": {"from_x", "from_y", "to_x", "to_y"}}[r.Action]
	for _, axis := range []struct {
		name         string
		value, limit *int
	}{{"x", r.X, c.MaxX}, {"y", r.Y, c.MaxY}, {"from_x", r.FromX, c.MaxX}, {"from_y", r.FromY, c.MaxY}, {"to_x", r.ToX, c.MaxX}, {"to_y", r.ToY, c.MaxY}} {
		switch name, value, limit := axis.name, axis.value, axis.limit; {
		case value == nil && slices.Contains(needed, name):
			return fmt.Errorf("action %s needs %s", r.Action, strings.Join(needed, ", "))
		case value == nil:
		case *value < 0:
			return fmt.Errorf("%s can't be negative", name)
		case limit != nil && *value > *limit:
			return fmt.Errorf("%s is past browser.computer_use.max_coordinate_%s, which is %d", name, name[len(name)-1:], *limit)
		}
	}
	return nil
}

func readSidecar(answer answer) (result, error) {
	var reply struct {
		Success *bool
		Data    json.RawMessage
		Error   any
	}
	_ = json.Unmarshal(answer.body, &reply) // Anything else is passed on as text.
	if answer.status/100 != 2 || reply.Success != nil && !*reply.Success {
		said := string(answer.body)
		if reply.Error != nil {
			said = fmt.Sprint(reply.Error)
		}
		return result{}, fmt.Errorf("it answered %d: %.500s", answer.status, said)
	}
	var data any
	_ = json.Unmarshal(reply.Data, &data) // It may have none.
	if image := findImage(data); image != nil {
		return result{image: image}, nil
	}
	text, _ := data.(string)
	return result{text: cmp.Or(text, string(reply.Data), string(answer.body), "Done.")}, nil
}

// findImage looks for a PNG or a JPEG in base64. Sidecars agree on no name for it.
func findImage(data any) []byte {
	switch data := data.(type) {
	case string:
		image, err := base64.StdEncoding.DecodeString(data[strings.IndexByte(data, ',')+1:]) // It may be a data URL.
		if kind := http.DetectContentType(image); err == nil && (kind == "image/png" || kind == "image/jpeg") {
			return image
		}
	case map[string]any:
		for _, value := range data {
			if image := findImage(value); image != nil {
				return image
			}
		}
	}
	return nil
}
