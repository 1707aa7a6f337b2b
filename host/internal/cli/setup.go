package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reef/reef/host/internal/control"
	"github.com/reef/reef/proto/reefv1"
)

func (a *app) providers() *cobra.Command {
	return a.listing("providers", "List the model services that Reef can reach", func(ctx context.Context, service *control.Service, _ []string) error {
		all, err := service.ListProviders(ctx, nil)
		if err != nil {
			return err
		}
		return list(a, all.GetProviders(), "ID NAME MODEL KEY", func(p *reefv1.ProviderInfo) []string {
			key := strings.Join(p.GetKeyEnv(), " or ")
			switch {
			case p.GetKeyFound():
				key += " (set)"
			case p.GetKeyOptional() && !p.GetLocal() && key != "":
				key += ", or other credentials"
			case p.GetKeyOptional():
				key = "none needed"
			}
			return []string{p.GetId(), p.GetTitle(), cmp.Or(p.GetDefaultModel(), "-"), key}
		})
	})
}

func (a *app) doctor() *cobra.Command {
	cmd := a.listing("doctor", "Check the whole setup, and name each problem with its fix", func(ctx context.Context, service *control.Service, _ []string) error {
		return a.printFindings(service.Diagnose(ctx, nil))
	})
	cmd.AddCommand(a.probeModels())
	return cmd
}

// printFindings fails if any finding is an error.
func (a *app) printFindings(diagnosis *reefv1.Diagnosis, err error) error {
	if err == nil {
		err = list(a, diagnosis.GetFindings(), "", func(f *reefv1.Finding) []string { return []string{f.GetSeverity(), f.GetSubject(), f.GetMessage()} })
	}
	if err == nil && slices.ContainsFunc(diagnosis.GetFindings(), func(f *reefv1.Finding) bool { return f.GetSeverity() == "error" }) {
		return errReported
	}
	return err
}
