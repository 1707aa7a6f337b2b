// Package httprequest is the skill that calls an HTTP API.
package httprequest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/netguard"
)

type settings struct {
	Enabled         bool     `json:"enabled,omitempty" default:"false" jsonschema:"Offer the http_request tool."`
	AllowedDomains  []string `json:"allowed_domains,omitempty" jsonschema:"The domains that it may reach, with their subdomains. * is every public one. Empty allows none."`
	BlockedDomains  []string `json:"blocked_domains,omitempty" jsonschema:"Domains that it never reaches."`
	MaxResponseSize int      `json:"max_response_size,omitempty" default:"1000000" min:"1" max:"268435456" jsonschema:"Bytes of a response."`
	TimeoutSecs     int      `json:"timeout_secs,omitempty" default:"30" min:"1" max:"86400" jsonschema:"How long a request may take."`
}

type skill struct {
	settings
	client *http.Client
	pager  web.Pager
}

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	s := &skill{pager: web.Pager{How: "only the url and "}}
	return sdk.Plugin{
		Name:        "http_request",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Calls HTTP APIs",
		Permissions: manifest.Permissions{Network: true},
		Config:      &s.settings, ConfigTable: "http_request", ConfigNeeds: []string{"enabled"},
		Start: s.start,
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "http_request",
			Description: "Call an HTTP or REST API. Redirects are shown, not followed.",
			Effect:      manifest.Sends, Outside: true,
			ReadsWhen: map[string][]string{"method": {"", "GET", "HEAD", "get", "head"}},
		}, s.request)},
	}
}

func (s *skill) start(context.Context, sdk.Env) error {
	guard, err := netguard.New("http_request", s.AllowedDomains, s.BlockedDomains)
	// A redirect would take the headers and the body to an address that nobody approved.
	s.client = &http.Client{Transport: guard, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return err
}

type arguments struct {
	URL     sdk.URL           `json:"url"`
	Method  string            `json:"method,omitempty" jsonschema:"GET (default), HEAD, POST, PUT, PATCH, DELETE or OPTIONS"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	Cursor  string            `json:"cursor,omitempty" jsonschema:"Continues a long result, and sends nothing"`
}

func (s *skill) request(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	if args.Cursor != "" {
		return s.pager.Next(call, args.Cursor)
	}
	ctx, stop := web.Within(ctx, s.TimeoutSecs)
	defer stop()
	var sent atomic.Bool
	request, err := args.build(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}))
	if err != nil {
		return "", err
	}
	d, err := web.Do(s.client, request, s.MaxResponseSize)
	if err != nil {
		if (sent.Load() || ctx.Err() != nil) && !reads(request.Method) {
			err = fmt.Errorf("%w; whether the request took effect is unknown", err)
		}
		return "", err
	}
	text := s.pager.First(call, s.describe(d))
	if d.Status >= http.StatusBadRequest {
		return "", errors.New(text)
	}
	return text, nil
}

func reads(method string) bool { return method == http.MethodGet || method == http.MethodHead }

func (a arguments) build(ctx context.Context) (*http.Request, error) {
	method := cmp.Or(strings.ToUpper(a.Method), http.MethodGet)
	if !slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, method) {
		return nil, fmt.Errorf("%q is not one of GET, HEAD, POST, PUT, PATCH, DELETE and OPTIONS", a.Method)
	}
	if reads(method) && a.Body != "" {
		return nil, fmt.Errorf("%s has no body; choose a method such as POST", method)
	}
	request, err := http.NewRequestWithContext(ctx, method, string(a.URL), strings.NewReader(a.Body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header.Set("User-Agent", web.UserAgent)
	if json.Valid([]byte(a.Body)) {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range a.Headers {
		switch strings.ToLower(name) {
		case "host", "upgrade", "x-http-method", "x-http-method-override", "x-method-override":
			return nil, fmt.Errorf("the header %s would make it another request than the one that was allowed; leave it out", name)
		case "accept-encoding": // The transport asks for what it can undo.
		default:
			request.Header.Set(name, value)
		}
	}
	return request, nil
}

func (s *skill) describe(d *web.Document) string {
	var text strings.Builder
	text.WriteString(d.StatusLine() + "\n")
	for _, name := range slices.Sorted(maps.Keys(d.Header)) {
		value := strings.Join(d.Header[name], ", ")
		if name == "Set-Cookie" { // A session's key doesn't belong in a transcript.
			value = "[not shown]"
		}
		fmt.Fprintf(&text, "%s: %s\n", name, value)
	}
	text.WriteString("\n")
	text.Write(d.Text)
	if d.Binary {
		fmt.Fprintf(&text, "[the body is %s, which is not text]", d.MediaType)
	} else if d.Cut {
		fmt.Fprintf(&text, "\n[cut here, at the %d bytes of http_request.max_response_size]", s.MaxResponseSize)
	}
	return text.String()
}
