package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/reef/reef/proto/reefv1"
)

const defaultTimeoutSecs = 180

type settings struct {
	Enabled         *bool   `json:"enabled,omitempty" jsonschema:"Offer the servers' tools. Off unless set"`
	DeferredLoading bool    `json:"deferred_loading,omitempty" default:"true" jsonschema:"Let the model load tools when it needs them, rather than offer all in every call"`
	Servers         []entry `json:"servers,omitempty"`
	Clients         grant   `json:"clients,omitzero" jsonschema:"What the servers that an ACP client names may reach"`

	// offered are a client's servers. A process that has any serves no others.
	offered []*reefv1.Server
}

// UnmarshalJSON also reads the form in which the host adds a client's servers.
func (s *settings) UnmarshalJSON(data []byte) error {
	type table settings
	both := struct {
		Offered    []*reefv1.Server
		Configured *table
	}{Configured: (*table)(s)}
	if err := json.Unmarshal(data, &both); err != nil || len(both.Offered) > 0 {
		s.offered = both.Offered
		return err
	}
	return json.Unmarshal(data, (*table)(s))
}

// entries are the servers that the config has on, and then a client's.
func (s *settings) entries() (all []entry) {
	if s.Enabled != nil && !*s.Enabled {
		return nil
	} else if s.Enabled != nil {
		all = slices.Clone(s.Servers)
	}
	for _, one := range s.offered {
		if argv := one.GetArgv(); len(argv) > 0 {
			all = append(all, entry{
				Name: one.GetName(), Command: argv[0], Args: argv[1:], Env: one.GetEnv(),
				Read: s.Clients.Read, Write: s.Clients.Write, Network: s.Clients.Network, offered: true,
			})
		}
	}
	return all
}

// grant is the table [mcp.clients].
type grant struct {
	Read    []string `json:"read,omitempty" jsonschema:"What they may read"`
	Write   []string `json:"write,omitempty" jsonschema:"What they may read and change"`
	Network bool     `json:"network,omitempty" jsonschema:"Let them reach other machines"`
}

// entry is one [[mcp.servers]] table.
type entry struct {
	Name            string `json:"name" jsonschema:"Starts the names of its tools"`
	Transport       string `json:"transport,omitempty" enum:"stdio,http,sse" jsonschema:"If unset, stdio with a command and http with a url"`
	ToolTimeoutSecs int    `json:"tool_timeout_secs,omitempty" default:"180" min:"1" max:"600" jsonschema:"The limit of one call"`

	Command string            `json:"command,omitempty" jsonschema:"The program of a stdio server"`
	Args    []string          `json:"args,omitempty" jsonschema:"The program's arguments. No shell reads them."`
	Env     map[string]string `json:"env,omitempty" secret:"true" jsonschema:"The program's variables."`
	Read    []string          `json:"read,omitempty" jsonschema:"What the program may read"`
	Write   []string          `json:"write,omitempty" jsonschema:"What the program may read and change"`
	Network bool              `json:"network,omitempty" jsonschema:"Let the program reach other machines"`

	URL     string            `json:"url,omitempty" jsonschema:"The address of an http or sse server"`
	Headers map[string]string `json:"headers,omitempty" secret:"true" jsonschema:"Sent with each request."`

	// offered says that a client has named it.
	offered bool
}

func (e *entry) local() bool {
	return e.Transport == "stdio" || e.Transport == "" && (e.Command != "" || e.URL == "")
}

// whereKeys follows advice that names a server's keys.
func (e *entry) whereKeys() string {
	if e.offered {
		return " For a client's servers, `read`, `write` and `network` are under [mcp.clients]."
	}
	return ""
}

func (e *entry) timeout() time.Duration {
	return time.Duration(cmp.Or(e.ToolTimeoutSecs, defaultTimeoutSecs)) * time.Second
}

// check says what a schema can't.
func (e *entry) check() error {
	switch {
	case e.Name == "":
		return errors.New("give it a `name`")
	case e.local() && e.Command == "":
		return errors.New("give it a `command`, or a `url` with transport http or sse")
	case e.local():
		return nil
	}
	if u, err := url.Parse(e.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return errors.New("give it a `url` that starts with http:// or https://")
	}
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("its header %q holds a character that HTTP forbids, such as a line break; remove it", name)
		}
	}
	return nil
}
