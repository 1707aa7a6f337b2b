package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reef/reef/plugins/internal/attached"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

func (s *server) transport(c *session) (mcp.Transport, error) {
	if s.local() {
		return s.attach(c)
	}
	address, _ := url.Parse(s.URL) // check has read it.
	client := &http.Client{Transport: &origin{address, s.Headers}}
	if s.Transport == "sse" {
		return &mcp.SSEClientTransport{Endpoint: s.URL, HTTPClient: client}, nil
	}
	// Without the standalone stream, nothing stays open between calls.
	return &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true}, nil
}

// origin adds the owner's headers to requests, and lets no redirect or endpoint event carry them elsewhere.
type origin struct {
	address *url.URL
	headers map[string]string
}

func (o *origin) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != o.address.Scheme || req.URL.Host != o.address.Host {
		return nil, fmt.Errorf("it points to %s://%s; if you trust that, make it the `url`", req.URL.Scheme, req.URL.Host)
	}
	req = req.Clone(req.Context())
	for name, value := range o.headers {
		req.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("it can't be reached (%w); check that it runs, and its `url`", err)
	}
	if code := response.StatusCode; code == http.StatusUnauthorized || code == http.StatusForbidden {
		_ = response.Body.Close()
		return nil, fmt.Errorf("it answered %d %s; check the credentials in its `headers`", code, http.StatusText(code))
	}
	return response, nil
}

// attach has the host run the server, since a process that this one started could never get more than this one has.
func (s *server) attach(c *session) (mcp.Transport, error) {
	folder := s.prefix
	if s.offered {
		folder = "client." + folder // No prefix has a dot, so it never gets a configured server's folder.
	}
	program, err := attached.Start(c.life, s.env.Host, &reefv1.Server{
		Name: folder, Argv: append([]string{s.Command}, s.Args...), Env: s.Env, Read: s.Read, Write: s.Write, Network: s.Network,
	})
	if err == nil && s.offered {
		err = program.AwaitApproval()
	}
	if err != nil {
		return nil, errors.New(sdk.ErrorText(err))
	}
	messages, into := io.Pipe()
	go func() {
		c.end(s.sift(program, into))
		_ = into.Close()
	}()
	return &mcp.IOTransport{Reader: messages, Writer: program}, nil
}

// sift copies the messages in a server's output, and logs the other lines: many servers print a banner there.
func (s *server) sift(output io.Reader, messages io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if !bytes.HasPrefix(line, []byte("{")) || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
			if !s.offered { // The log doesn't know a client's secrets.
				s.env.Log.Debug("Server output", "server", s.prefix, "stdout", fmt.Sprintf("%.300s", line))
			}
		} else if _, err := fmt.Fprintf(messages, "%s\n", line); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it sent a message of over %d MiB; ask it for less", mcp.DefaultMaxLineLength>>20)
	}
	if lines.Err() != nil {
		return errors.New(sdk.ErrorText(lines.Err()))
	}
	return errors.New("it exited")
}
