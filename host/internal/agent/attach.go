package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// Attach runs a server until it exits, the stream ends, or the emergency stop covers it. Its error says which.
func (h *Host) Attach(stream reefv1.Host_AttachServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	a, asked := h.Agent.Load(), first.GetServer()
	reach := policy.Request{Tool: serverTool(asked), Effect: manifest.Reads}
	if asked.GetNetwork() {
		reach = networked(reach.Tool)
	}
	if stopped := a.stopped(reach); stopped != nil {
		return errors.New(stopped.Reason)
	}
	server, err := a.planServer(asked)
	if err != nil {
		return err
	}
	private := &redact.Secrets{}
	if caller := a.Plugins.Caller(stream.Context()); caller != nil && caller.Offered != "" {
		o, free, err := h.offers.reserve(caller)
		if err != nil {
			return err
		}
		defer free()
		if reach, err = o.clear(stream.Context(), asked, server); err != nil {
			return err
		}
		private = &o.secrets
		_ = stream.Send(&reefv1.AttachOutput{}) // The wait for the owner is over. A failed send ends the stream's context.
	} else if !server.Standalone {
		server.Env = append(pairs(a.Config.Envs), server.Env...)
	}
	ctx, stop := a.Gate.Watch(stream.Context(), &gate.Caller{}, reach)
	defer stop()

	var input, output *os.File
	if server.Stdin, input, err = os.Pipe(); err != nil {
		return err
	}
	defer server.Stdin.Close()
	defer input.Close()
	if output, server.Stdout, err = os.Pipe(); err != nil {
		return err
	}
	defer output.Close()
	go func() { // It ends with the stream, which ends when Attach returns.
		defer stop()
		for in, err := first, error(nil); err == nil; in, err = stream.Recv() {
			_, _ = input.Write(in.GetStdin()) // If the server is gone, its exit says why.
		}
	}()
	var sending sync.WaitGroup
	sending.Go(func() { _, _ = io.Copy(stdoutOf{stream}, output) })

	err = a.runServer(ctx, asked, server, private)
	_ = server.Stdout.Close()
	_ = output.SetReadDeadline(time.Now().Add(2 * time.Second)) // Only a process that got away can still hold the pipe.
	sending.Wait()
	return err
}

// serverTool is what the policy and the audit log call a server.
func serverTool(asked *reefv1.Server) string { return "server " + asked.GetName() }

type stdoutOf struct{ stream reefv1.Host_AttachServer }

func (w stdoutOf) Write(p []byte) (int, error) {
	return len(p), w.stream.Send(&reefv1.AttachOutput{Stdout: slices.Clone(p)})
}

// planServer gives a server what its settings name. Everyone's calls share it, so the owner's private files are hidden.
func (a *Agent) planServer(asked *reefv1.Server) (s runner.Server, err error) {
	if len(asked.GetArgv()) == 0 || !filepath.IsLocal(asked.GetName()) {
		return s, errors.New("a server needs a command, and a name that a folder can have")
	}
	s = runner.Server{
		Argv: slices.Clone(asked.GetArgv()), Network: asked.GetNetwork(), Shared: a.Gate.Rules.Roots(),
		Home: filepath.Join(a.Config.State(), "servers", asked.GetName()),
		Env:  pairs(asked.GetEnv()), Sockets: asked.GetSockets(), Standalone: asked.GetStandalone(), ControlsApps: asked.GetControlsApps(),
		Display: asked.GetDisplay(), Browser: asked.GetBrowser(),
		Frozen: workspace.NewGuard(a.Gate.Rules, nil).Files(),
	}
	for i, word := range s.Argv {
		if strings.HasPrefix(word, "~/") || i == 0 && strings.Contains(word, "/") {
			s.Argv[i] = config.ExpandPath(word, a.Config.Workspace)
		}
	}
	var granted []string
	if s.Read, err = a.grantable("read", asked.GetRead(), &granted); err != nil {
		return s, err
	}
	if s.Write, err = a.grantable("write", asked.GetWrite(), &granted); err != nil {
		return s, err
	}
	if a.Config.Autonomy.Level == policy.ReadOnly { // That a tool only reads is only the server's word.
		s.Read, s.Write = append(s.Read, s.Write...), nil
	}
	if policy.RootOf(s.Shared[0], granted) != "" {
		workspace.CreatePrivate(a.Config.Workspace)
	}
	s.Hidden = a.Gate.Rules.Hidden(policy.Who{Role: policy.Member}, granted)
	return s, nil
}

// grantable makes the paths under a key absolute, and adds their real names to granted.
func (a *Agent) grantable(key string, written []string, granted *[]string) (paths []string, err error) {
	for _, name := range written {
		path := config.ExpandPath(name, a.Config.Workspace)
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil || name == "" {
			return nil, fmt.Errorf("its `%s` list names %q, which doesn't exist; create it, or take it out", key, name)
		}
		if !a.Gate.Rules.Holds(resolved, []string{resolved}) {
			return nil, fmt.Errorf("its `%s` list names %s, one of Reef's own places, which no server may reach; take it out", key, path)
		}
		paths, *granted = append(paths, path), append(*granted, resolved)
	}
	return paths, nil
}

// runServer returns why the server ended. The private secrets are masked for it alone.
func (a *Agent) runServer(ctx context.Context, asked *reefv1.Server, server runner.Server, private *redact.Secrets) error {
	stderr, into := io.Pipe()
	masked := a.Secrets.Stream(into)
	lastWords := make(chan string)
	go func() { lastWords <- a.logStderr(asked.GetName(), stderr) }()
	first := private.Stream(masked)
	server.Stderr = first
	result, err := a.Runner.Serve(ctx, server)
	_, _, _ = first.Close(), masked.Close(), into.Close()
	switch said := <-lastWords; {
	case err != nil:
		return err
	case asked.GetFinishes() && result.ExitCode == 0:
		return nil
	case server.Standalone && result.ExitCode == runner.NotFound:
		return status.Errorf(codes.NotFound, "there is no program %s", server.Argv[0])
	default:
		return errors.New(strings.TrimSpace(fmt.Sprintf("it exited with status %d%s. %s", result.ExitCode, said, result.Note)))
	}
}

// logStderr quotes the last line, after one that speaks of an error: runtimes end a trace with their version.
func (a *Agent) logStderr(name string, stderr io.Reader) (quoted string) {
	const longest, mostLogged = 300, 10_000
	log := a.Log.Named("plugin").Named("mcp").With("server", name)
	var complaint, last string
	for lines, n := bufio.NewReader(stderr), 0; ; n++ {
		raw, _, err := lines.ReadLine()
		if err != nil {
			break
		}
		line := clip.Line(string(raw), longest)
		if line == "" {
			continue
		}
		if last = line; n < mostLogged {
			log.Info(line)
		}
		if strings.Contains(line, "Error: ") || complaint == "" && strings.Contains(strings.ToLower(line), "error") {
			complaint = line
		}
	}
	if complaint != "" && complaint != last {
		last = complaint + " … " + last
	}
	if last == "" {
		return ""
	}
	return " (" + last + ")"
}
