package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
)

// These are why [Door.Admit] refuses.
var (
	ErrForeignOrigin = errors.New("isn't in gateway.allowed_origins")
	ErrNoToken       = errors.New("this needs a token of the gateway; get one with `host gateway get-paircode` and POST /pair")
	ErrTooFast       = errors.New("too many requests")
)

// Door holds the clients' rates, which the gateway shares with the services that have a listener of their own.
type Door struct{ rates rates }

// Admit applies the gateway's rules for origins, tokens and rates to a client of such a service.
func (d *Door) Admit(cfg *config.Config, j *journal.Journal, who *reefv1.Admission) error {
	if origin := who.GetOrigin(); origin != "" && !slices.Contains(cfg.Gateway.AllowedOrigins, strings.ToLower(origin)) {
		return fmt.Errorf("the origin %q %w", origin, ErrForeignOrigin)
	}
	id, err := holder(cfg, j, who.GetToken())
	switch {
	case err != nil:
		return err
	case id == "" && who.GetTrustedPeer() == "":
		return ErrNoToken
	case id == "":
		id = "peer " + who.GetTrustedPeer()
	}
	if err := d.limitRate(cfg, id); err != nil {
		return fmt.Errorf("%w: %w", ErrTooFast, err)
	}
	return nil
}
