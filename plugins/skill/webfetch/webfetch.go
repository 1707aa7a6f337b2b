// Package webfetch is the skill that reads a web page.
package webfetch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/plugins/internal/htmltext"
	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/netguard"
)

const accept = "text/html, application/xhtml+xml, text/markdown, text/plain;q=0.9, */*;q=0.8"

type settings struct {
	Enabled         bool     `json:"enabled,omitempty" default:"false" jsonschema:"Offer the web_fetch tool."`
	AllowedDomains  []string `json:"allowed_domains,omitempty" default:"*" jsonschema:"The domains that it may reach, with their subdomains. * is every public one."`
	BlockedDomains  []string `json:"blocked_domains,omitempty" jsonschema:"Domains that it never reaches."`
	MaxResponseSize int      `json:"max_response_size,omitempty" default:"500000" min:"1" max:"268435456" jsonschema:"Bytes of a page's text."`
	TimeoutSecs     int      `json:"timeout_secs,omitempty" default:"30" min:"1" max:"86400" jsonschema:"How long a page may take."`
}

type skill struct {
	settings
	guard *netguard.Guard
	pager web.Pager
}

// Plugin describes the skill.
func Plugin() sdk.Plugin {
	s := &skill{}
	return sdk.Plugin{
		Name:        "web_fetch",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Reads web pages",
		Permissions: manifest.Permissions{Network: true, Host: []string{"ClearUrl"}},
		Config:      &s.settings, ConfigTable: "web_fetch", ConfigNeeds: []string{"enabled"},
		Start: func(context.Context, sdk.Env) (err error) {
			s.guard, err = netguard.New("web_fetch", s.AllowedDomains, s.BlockedDomains)
			return err
		},
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "web_fetch",
			Description: "Fetch a web page or article by URL and read it as Markdown.",
			Effect:      manifest.Reads, Outside: true, Repeatable: true,
		}, s.fetch)},
	}
}

type arguments struct {
	URL    sdk.URL `json:"url"`
	Whole  bool    `json:"whole,omitempty" jsonschema:"Also menus and hidden parts"`
	Cursor string  `json:"cursor,omitempty" jsonschema:"Continues a long result"`
}

func (s *skill) fetch(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	if args.Cursor != "" {
		if part, err := s.pager.Next(call, args.Cursor); !errors.Is(err, web.ErrGone) {
			return part, err
		}
	}
	text, err := s.read(ctx, call, args)
	if err != nil {
		return "", err
	}
	first := s.pager.First(call, text)
	if args.Cursor == "" {
		return first, nil
	}
	part, err := s.pager.Next(call, args.Cursor)
	if errors.Is(err, web.ErrGone) {
		return "", errors.New("the page has changed since that cursor was given; fetch it again without one")
	}
	return part, err
}

func (s *skill) read(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	download := max(web.MaxDownload, s.MaxResponseSize)
	d, err := web.Get(ctx, s.guard, call.Host, string(args.URL), accept, download, s.TimeoutSecs)
	if err != nil {
		return "", err
	}
	page, err := s.pageOf(ctx, d, args.Whole)
	switch {
	case err != nil:
		return "", err
	case d.Status/100 != 2:
		return "", fmt.Errorf("%s answered %s. %s", d.URL.Hostname(), d.StatusLine(), web.Brief(clip.Head(page.Markdown, 1000), 300))
	case d.Binary:
		return "", fmt.Errorf("this is %s, which is not text; download it to a file to use it", d.MediaType)
	}
	text := clip.Head(page.Markdown, s.MaxResponseSize)
	if len(text) < len(page.Markdown) {
		text += fmt.Sprintf("\n[cut here, at the %d bytes of web_fetch.max_response_size]", s.MaxResponseSize)
	} else if d.Cut || page.Cut {
		text += "\n[cut here: the page is too large to be read to its end]"
	}
	if d.IsHTML() {
		return heading(d, page) + text, nil
	}
	return text, nil
}

func (s *skill) pageOf(ctx context.Context, d *web.Document, whole bool) (htmltext.Page, error) {
	ctx, stop := web.Within(ctx, s.TimeoutSecs)
	defer stop()
	switch {
	case !d.IsHTML():
		return htmltext.Page{Markdown: string(d.Text)}, nil
	case whole:
		return htmltext.Whole(ctx, d.Text, d.URL)
	default:
		return htmltext.Main(ctx, d.Text, d.URL)
	}
}

func heading(d *web.Document, page htmltext.Page) string {
	var lines []string
	if page.Title != "" {
		lines = append(lines, "Title: "+web.Brief(page.Title, 300))
	}
	lines = append(lines, "URL: "+web.Brief(d.URL.Redacted(), 2000))
	if page.Markdown == "" {
		lines = append(lines, "[the page has no text; it may need a browser to run its scripts]")
	} else if page.Trimmed {
		lines = append(lines, "[the main content; set whole for the rest too]")
	}
	return strings.Join(lines, "\n") + "\n\n"
}
