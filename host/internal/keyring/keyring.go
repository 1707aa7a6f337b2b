// Package keyring keeps key profiles: named credentials for providers, encrypted in one file of the home.
package keyring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/system"
)

const (
	formatVersion = 1
	lockPoll      = 20 * time.Millisecond
)

// Ring is the key profiles of a home. It remembers nothing, so each process sees another's changes at once.
type Ring struct {
	path    string
	vault   *config.Vault
	secrets *redact.Secrets
}

// New returns a home's ring. Each key that it reads or stores is added to secrets.
func New(at config.Location, secrets *redact.Secrets) *Ring {
	return &Ring{path: filepath.Join(at.Home, "key-profiles.json"), vault: config.NewVault(at), secrets: secrets}
}

type file struct {
	Format   int      `json:"format"`
	Profiles Profiles `json:"profiles"`
}

// Read returns every profile. It takes no lock, since the file is only ever replaced whole.
func (r *Ring) Read() (Profiles, error) {
	text, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var f file
	switch err := stored.DecodeJSON(text, formatVersion, &f); {
	case errors.Is(err, stored.ErrNewer):
		return nil, fmt.Errorf("%s can't be used: %w", r.path, err)
	case err != nil || f.Format == 0 || f.Profiles.hasGaps():
		return nil, fmt.Errorf("%s is damaged; restore it, or remove it and store the keys again with `host auth`", r.path)
	}
	for _, p := range f.Profiles {
		r.open(p)
	}
	return f.Profiles, nil
}

// Change applies an edit to the profiles as they are now, while no other process can.
func (r *Ring) Change(ctx context.Context, edit func(*Profiles) error) error {
	lock := flock.New(r.path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer lock.Close()
	profiles, err := r.Read()
	if err != nil {
		return err
	}
	if err := edit(&profiles); err != nil {
		return err
	}
	for _, p := range profiles {
		if err := r.seal(p); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(file{formatVersion, profiles}, "", "  ")
	if err != nil {
		return err
	}
	return system.WritePrivate(r.path, append(text, '\n'))
}

// open leaves a profile that can't be decrypted without a credential, so that it spoils no other.
func (r *Ring) open(p *Profile) {
	if text, err := r.vault.Open(p.Sealed); err == nil && json.Unmarshal([]byte(text), &p.Credential) == nil {
		r.secrets.Add(p.Credential.GetSecret())
	} else {
		p.Credential = nil
	}
}

func (r *Ring) seal(p *Profile) error {
	if p.Credential == nil {
		return nil
	}
	r.secrets.Add(p.Credential.GetSecret())
	text, err := json.Marshal(p.Credential) //nolint:gosec // It is about to be encrypted.
	if err != nil {
		return err
	}
	p.Sealed, err = r.vault.Seal(string(text))
	return err
}
