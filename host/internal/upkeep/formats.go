package upkeep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/estop"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/keyring"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/skills"
	"github.com/reef/reef/host/internal/telemetry"
	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/registry"
)

// CheckFormats fails if a newer Reef wrote one of the host's files in a home that has been unpacked from a backup.
func CheckFormats(home string) error {
	at := config.Location{Home: home}
	_, keys := keyring.New(at, &redact.Secrets{}).Read()
	sealed, _ := os.ReadFile(filepath.Join(home, "otp-secret"))
	_, otp := config.NewVault(at).Open(string(sealed))
	if otp != nil {
		otp = fmt.Errorf("otp-secret can't be used: %w", otp)
	}
	findings := []error{
		config.CheckFormat(at), otp, keys, registry.Store{Home: home}.Restamp(),
		estop.New(home, "").State().CheckFormat(), telemetry.CheckTrace(filepath.Join(home, "state", "runtime-trace.jsonl")),
	}
	for _, agent := range agentsOf(home) {
		folder := filepath.Join(home, agent)
		findings = append(findings, skills.CheckPins(folder), inJournal(folder, (*journal.Journal).View, func(*journal.Tx) error { return nil }))
	}
	for _, err := range findings {
		if errors.Is(err, stored.ErrNewer) {
			return err
		}
	}
	return nil
}
