package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/signal"
	"syscall"

	"github.com/reef/reef/plugins/service/internal/webkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const usage = `Usage: host console [--print]

Opens the web console in a browser, signed in. If no daemon runs, it runs one until Ctrl-C.

  --print   print the link, and open no browser
`

func console(ctx context.Context, control sdk.ControlClient, args []string) error {
	flags := flag.NewFlagSet("console", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	printOnly := flags.Bool("print", false, "")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
		return nil
	case err != nil:
		return fmt.Errorf("%w; see `host console --help`", err)
	case flags.NArg() > 0:
		return errors.New("console takes no arguments; see `host console --help`")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	state, err := control.GetDaemon(ctx, &reefv1.Empty{})
	if err != nil {
		return err
	}
	if state.GetPid() == 0 {
		return withDaemon(ctx, func(ctx context.Context) error { return show(ctx, control, *printOnly) })
	}
	return show(ctx, control, *printOnly)
}

// show leaves the link alone on stdout, for a script.
func show(ctx context.Context, control sdk.ControlClient, printOnly bool) error {
	gateway, err := awaitGateway(ctx, control)
	if err != nil {
		return err
	}
	code, err := control.PairGateway(ctx, &reefv1.Empty{})
	if err != nil {
		return err
	}
	link, err := signInLink(gateway, code.GetCode(), os.Getenv(agentVariable))
	if err != nil {
		return err
	}
	browser := webkit.BrowserCommand()
	if printOnly || browser == nil {
		fmt.Fprintln(os.Stderr, "Open this link in a browser. It signs you in once, within 10 minutes:")
		fmt.Println(link)
		return nil
	}
	fmt.Fprintln(os.Stderr, "Opening the console. If no browser shows it, open this link within 10 minutes:")
	fmt.Println(link)
	if err := openPrivately(ctx, control, browser, link); err != nil {
		fmt.Fprintln(os.Stderr, "No browser was opened:", sdk.ErrorText(err))
	}
	return nil
}

// signInLink has the code in its fragment, which a browser sends to no server.
func signInLink(gateway, code, agent string) (string, error) {
	link, err := url.Parse(gateway)
	if err != nil {
		return "", fmt.Errorf("the gateway's address can't be read: %w", err)
	}
	if net.ParseIP(link.Hostname()).IsUnspecified() {
		link.Host = net.JoinHostPort("127.0.0.1", link.Port())
	}
	link.Path, link.Fragment = prefix, "pair="+code+"&agent="+agent
	return link.String(), nil
}
