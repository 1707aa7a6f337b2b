package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/sdk"
)

// gatewayStart is how long a daemon gets to open its gateway.
const gatewayStart = 20 * time.Second

// The host gives a command its own program, and the agent that the command is for.
const hostVariable, agentVariable = "REEF_HOST_PROGRAM", "REEF_AGENT_ID"

// withDaemon runs a daemon until the context ends, and calls meanwhile as it starts.
func withDaemon(ctx context.Context, meanwhile func(context.Context) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	go whenOrphaned(running, stop)
	cmd := exec.CommandContext(running, os.Getenv(hostVariable), "daemon")
	cmd.Env, cmd.Stdout, cmd.Stderr = plainEnvironment(), os.Stderr, os.Stderr
	// In a group of its own it gets one signal for Ctrl-C. A second would cut its turns short.
	system.Detach(cmd)
	cmd.Cancel = func() error { return system.Terminate(cmd) }
	fmt.Fprintln(os.Stderr, "No daemon is running, so this runs one until Ctrl-C. To keep one running, use `host service install`.")
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("the daemon can't be started; run `host daemon` yourself: %w", err)
	}
	failure := make(chan error, 1)
	go func() {
		if err := meanwhile(running); err != nil && running.Err() == nil {
			failure <- err
			stop()
		}
	}()
	switch err := cmd.Wait(); {
	case len(failure) > 0:
		return <-failure
	case err != nil && running.Err() == nil:
		return fmt.Errorf("the daemon has ended: %w", err)
	}
	return nil
}

const lookEvery = 100 * time.Millisecond

// whenOrphaned notices that the host was killed, which sends no signal.
func whenOrphaned(ctx context.Context, stop func()) {
	for host := os.Getppid(); pause.For(ctx, lookEvery) == nil; {
		if os.Getppid() != host || !system.Alive(host) { // On Windows an orphan keeps its parent's id.
			stop()
		}
	}
}

// plainEnvironment is without what the host added for this command alone.
func plainEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{reefv1.EnvToken, reefv1.EnvControl, hostVariable, agentVariable}, name)
	})
}

// awaitGateway gives the gateway's address, once it listens.
func awaitGateway(ctx context.Context, control sdk.ControlClient) (string, error) {
	failure := "no daemon has started within %v; run `host daemon` to see why"
	for began := time.Now(); time.Since(began) < gatewayStart && pause.For(ctx, lookEvery) == nil; {
		state, err := control.GetDaemon(ctx, &reefv1.Empty{})
		if err != nil {
			return "", err
		}
		parts := state.GetComponents()
		switch i := slices.IndexFunc(parts, func(c *reefv1.Component) bool { return c.GetName() == "gateway" }); {
		case state.GetPid() == 0:
		case i < 0:
			failure = "the daemon has shown no gateway within %v, as under `host channel start`; stop it, and run `host daemon`"
		case parts[i].GetStatus() == "ok":
			return parts[i].GetDetail(), nil
		case parts[i].GetStatus() == "error":
			return "", errors.New("the gateway has failed: " + parts[i].GetLastError())
		default:
			failure = "the gateway is still starting after %v; see `host status`"
		}
	}
	return "", fmt.Errorf(failure, gatewayStart)
}
