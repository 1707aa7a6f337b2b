// Package news is the skill that reads RSS, Atom and JSON feeds.
package news

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reef/reef/plugins/internal/htmltext"
	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/netguard"
)

const (
	accept     = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"
	atOnce     = 8
	maxTitle   = 300
	maxSummary = 400
)

type settings struct {
	Enabled        bool     `json:"enabled,omitempty" default:"false" jsonschema:"Offer the news tool."`
	Feeds          []string `json:"feeds,omitempty" jsonschema:"Addresses of feeds, or of pages that announce one."`
	AllowedDomains []string `json:"allowed_domains,omitempty" default:"*" jsonschema:"The domains that it may reach, with their subdomains. * is every public one."`
	BlockedDomains []string `json:"blocked_domains,omitempty" jsonschema:"Domains that it never reaches."`
	TimeoutSecs    int      `json:"timeout_secs,omitempty" default:"15" min:"1" max:"86400" jsonschema:"How long a feed may take."`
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
		Name:        "news",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Reads news feeds",
		Permissions: manifest.Permissions{Network: true, Host: []string{"ClearUrl"}},
		Config:      &s.settings, ConfigTable: "news", ConfigNeeds: []string{"enabled"},
		Start: func(context.Context, sdk.Env) (err error) {
			s.guard, err = netguard.New("news", s.AllowedDomains, s.BlockedDomains)
			return err
		},
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "news",
			Description: "Latest news headlines from RSS, Atom or JSON feeds, newest first.",
			Effect:      manifest.Reads, Outside: true, Repeatable: true,
		}, s.news)},
	}
}

type arguments struct {
	URL    sdk.URL `json:"url,omitempty" jsonschema:"A feed or its site. Omit for the user's feeds"`
	Query  string  `json:"query,omitempty" jsonschema:"Only items with all these words"`
	Limit  int     `json:"limit,omitempty" default:"20" min:"1" max:"500"`
	Cursor string  `json:"cursor,omitempty" jsonschema:"Continues a long result"`
}

func (s *skill) news(ctx context.Context, call *sdk.Call, args arguments) (string, error) {
	if args.Cursor != "" {
		return s.pager.Next(call, args.Cursor)
	}
	addresses := s.Feeds
	if args.URL != "" {
		addresses = []string{string(args.URL)}
	} else if len(addresses) == 0 {
		return "", errors.New("give a url: the owner has listed no feeds, and can with `host config set news.feeds '[\"URL\"]'`")
	}
	query := selection{strings.Fields(strings.ToLower(args.Query)), cmp.Or(args.Limit, 20)}
	items, problems := make([][]item, len(addresses)), make([]error, len(addresses))
	var reading errgroup.Group
	reading.SetLimit(atOnce)
	for i, address := range addresses {
		reading.Go(func() error {
			if items[i], problems[i] = s.read(ctx, call.Host, address, args.URL != "", query); problems[i] != nil {
				problems[i] = fmt.Errorf("%s: %w", siteOf(address), problems[i])
			}
			return nil
		})
	}
	_ = reading.Wait() // A feed that fails doesn't stop the others.
	all, problem := newest(slices.Concat(items...)), errors.Join(problems...)
	if len(all) == 0 && !slices.Contains(problems, nil) {
		return "", problem
	}
	text := cmp.Or(list(all[:min(len(all), query.limit)], web.Zone(call)), "No items.")
	if problem != nil {
		text += "\n\nProblems:\n" + problem.Error()
	}
	return s.pager.First(call, text), nil
}

// read may return both the items before a fault, and the fault.
func (s *skill) read(ctx context.Context, host sdk.HostClient, address string, cleared bool, query selection) ([]item, error) {
	d, err := s.get(ctx, host, complete(address), cleared)
	if err != nil {
		return nil, err
	}
	f, err := parse(d.Text)
	if errors.Is(err, errNoFeed) && d.IsHTML() { // Feeds are often served as HTML, so the content is asked first.
		if d, err = s.announced(ctx, host, d); err != nil {
			return nil, err
		}
		f, err = parse(d.Text)
	}
	if d.Cut && !errors.Is(err, errNoFeed) {
		err = fmt.Errorf("only its first %d MiB were read", web.MaxDownload>>20)
	}
	return query.from(f, d.URL), err
}

func (s *skill) announced(ctx context.Context, host sdk.HostClient, d *web.Document) (*web.Document, error) {
	reading, stop := web.Within(ctx, s.TimeoutSecs)
	defer stop()
	page, err := htmltext.Whole(reading, d.Text, d.URL)
	if err != nil {
		return nil, err
	}
	if len(page.Feeds) == 0 {
		return nil, errors.New("it is a page that announces no feed; web_fetch can read it")
	}
	return s.get(ctx, host, page.Feeds[0], false)
}

func (s *skill) get(ctx context.Context, host sdk.HostClient, address string, cleared bool) (*web.Document, error) {
	if !cleared {
		if _, err := s.guard.Clear(ctx, host, address); err != nil {
			return nil, err
		}
	}
	d, err := web.Get(ctx, s.guard, host, address, accept, web.MaxDownload, s.TimeoutSecs)
	if err == nil && d.Status/100 != 2 {
		return nil, errors.New("it answered " + d.StatusLine())
	}
	return d, err
}

// complete takes an address as people write it in their list.
func complete(address string) string {
	if address = strings.TrimPrefix(strings.TrimSpace(address), "feed://"); !strings.Contains(address, "://") {
		return "https://" + address
	}
	return address
}

// siteOf leaves out the rest of an address, where a private feed has its token.
func siteOf(address string) string {
	if u, err := url.Parse(complete(address)); err == nil {
		return u.Hostname()
	}
	return "a feed"
}

func list(items []item, zone *time.Location) string {
	entries := make([]string, len(items))
	for i, it := range items {
		source := it.source
		if !it.at.IsZero() {
			source += ", " + it.at.In(zone).Format("2006-01-02 15:04 MST")
		}
		lines := []string{fmt.Sprintf("%d. %s (%s)", i+1, cmp.Or(it.title, "Untitled"), source), it.link, it.summary}
		entries[i] = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	}
	return strings.Join(entries, "\n\n")
}
