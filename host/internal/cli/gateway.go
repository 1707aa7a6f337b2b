package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) gateway() *cobra.Command {
	paircode := a.listing("get-paircode", "Make a one-use code that a client trades for a token", a.printPairCode)
	paircode.Flags().Bool("new", true, "replace the last code; only its hash is kept, so this always happens")

	cmd := a.runDaemon("gateway", "Serve the HTTP gateway, and manage its clients")
	cmd.AddCommand(
		a.runDaemon("start", "Run the daemon, of which the gateway is a part"),
		a.restartGateway(),
		paircode,
		a.listing("clients", "List the clients that have a token", a.listGatewayClients),
		a.command("revoke ID", "Take a client's token away", func(ctx context.Context, service *control.Service, args []string) error {
			return done(service.RevokeGatewayClient(ctx, &reefv1.GatewayClient{Id: args[0]}))
		}),
	)
	return cmd
}

func (a *app) restartGateway() *cobra.Command {
	var changes []*reefv1.SetConfigRequest
	cmd := a.command("restart", "Restart the daemon's service", func(ctx context.Context, service *control.Service, _ []string) error {
		for _, change := range changes {
			if _, err := service.SetConfig(ctx, change); err != nil {
				return err
			}
		}
		return a.manageService(ctx, &reefv1.ServiceRequest{Action: "restart"})
	})
	for _, f := range [][2]string{{"port", "p"}, {"host", ""}} { // A service takes no flags, so these go in the config.
		cmd.Flags().FuncP(f[0], f[1], "first save this as gateway."+f[0], func(text string) error {
			changes = append(changes, &reefv1.SetConfigRequest{Key: "gateway." + f[0], Value: text})
			return nil
		})
	}
	return cmd
}

// printPairCode leaves the code alone on stdout, for a script.
func (a *app) printPairCode(ctx context.Context, service *control.Service, _ []string) error {
	code, err := service.PairGateway(ctx, nil)
	if err != nil {
		return err
	}
	return a.show(code, func() error {
		_, err := fmt.Println(code.GetCode())
		a.tell("Send it to POST /pair in the header X-Pairing-Code. It works once, until %s.", time.Unix(int64(code.GetExpiresAt()), 0).Format("15:04 MST"))
		return err
	})
}

func (a *app) listGatewayClients(ctx context.Context, service *control.Service, _ []string) error {
	all, err := service.ListGatewayClients(ctx, nil)
	if err != nil {
		return err
	}
	if len(all.GetClients()) == 0 && !a.json {
		_, err := fmt.Println("No client is paired. `host gateway get-paircode` makes a code for one.")
		return err
	}
	return list(a, all.GetClients(), "ID PAIRED FROM CLIENT", func(c *reefv1.GatewayClient) []string {
		if c.GetFromConfig() {
			return []string{c.GetId(), "-", "-", "(the config)"}
		}
		return []string{c.GetId(), time.Unix(int64(c.GetPairedAt()), 0).Format("2006-01-02 15:04"), c.GetAddress(), c.GetName()}
	})
}
