package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/sdk"
)

// browserStart is how long a browser gets to read its file.
const browserStart = 45 * time.Second

// openPrivately keeps the link off the browser's command line, which every user of the machine can read.
// The browser gets a private file that leads there, and which lasts until it has signed in.
func openPrivately(ctx context.Context, control sdk.ControlClient, browser []string, link string) error {
	before, err := control.ListGatewayClients(ctx, &reefv1.Empty{})
	if err != nil {
		return err
	}
	file, err := writeRedirect(link)
	if err != nil {
		return err
	}
	defer os.Remove(file)

	cmd := exec.Command(browser[0], append(browser[1:], system.FileURL(file).String())...)
	cmd.Env = plainEnvironment()
	system.Detach(cmd) // Ctrl-C here isn't meant for the browser.
	if err := cmd.Start(); err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() {
		if err := cmd.Wait(); err != nil {
			failed <- fmt.Errorf("%s: %w", browser[0], err)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, browserStart)
	defer cancel()
	for len(failed) == 0 {
		if pause.For(ctx, lookEvery) != nil || hasNewClient(ctx, control, before.GetClients()) {
			return nil
		}
	}
	return <-failed
}

func hasNewClient(ctx context.Context, control sdk.ControlClient, before []*reefv1.GatewayClient) bool {
	now, _ := control.ListGatewayClients(ctx, &reefv1.Empty{}) // After a failure, the next look may work.
	return slices.ContainsFunc(now.GetClients(), func(client *reefv1.GatewayClient) bool {
		return !slices.ContainsFunc(before, func(old *reefv1.GatewayClient) bool { return old.GetId() == client.GetId() })
	})
}

// writeRedirect uses the user's home folder, since a browser from a snap sees neither hidden folders nor /tmp.
func writeRedirect(link string) (name string, err error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(home, "reef-console-*.html")
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, `<!doctype html><title>Reef</title><meta http-equiv="refresh" content="0;url=%[1]s"><a href="%[1]s">Open Reef</a>`, html.EscapeString(link))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}
