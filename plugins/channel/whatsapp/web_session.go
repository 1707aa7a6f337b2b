package main

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/store/sqlstore"
	_ "modernc.org/sqlite" // The driver.

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/chatapi"
)

// SQLite keeps an application's id at this offset of a file. Ours spells "Reef".
const (
	applicationID       = 0x52656566
	applicationIDOffset = 68
)

const howToLink = "run `host channel link whatsapp`"

var (
	errUnlinked = &reefv1.Failure{Kind: chatapi.Auth, Message: "no phone is linked: " + howToLink + ", or set phone_number_id for the Cloud API"}
	errInUse    = &reefv1.Failure{Kind: chatapi.Unreachable, Message: "another of Reef's processes is connected to WhatsApp with this session"}
)

// session is the database that holds the device's keys.
type session struct{ path string }

func findSession(setting string, env sdk.Env) (session, error) {
	if setting == "" {
		return session{filepath.Join(env.DataDir, "session.db")}, nil
	} else if !filepath.IsAbs(setting) && !strings.HasPrefix(setting, "~/") {
		return session{}, errors.New("session_path must be an absolute path; without it, the session is kept with Reef's own files")
	}
	folder, err := env.Folder(sessionFolder)
	if err != nil {
		return session{}, err
	}
	dir, err := folder.OpenDir()
	if err != nil {
		return session{}, fmt.Errorf("the folder of session_path can't be opened; create it, or remove the setting: %w", err)
	}
	defer dir.Close()
	s := session{filepath.Join(dir.Name(), filepath.Base(setting))}
	return s, s.refuseForeign()
}

// refuseForeign reads the header itself, since SQLite may write to a database that it merely opens.
func (s session) refuseForeign() error {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("session_path: %w", err)
	}
	defer file.Close()
	var header [applicationIDOffset + 4]byte
	if _, err := io.ReadFull(file, header[:]); errors.Is(err, io.EOF) || binary.BigEndian.Uint32(header[applicationIDOffset:]) == applicationID {
		return nil
	}
	return reefv1.Failf(chatapi.Auth, "session_path names something other than a session of Reef's, which is left as it is: remove the setting or name a new file, and %s", howToLink)
}

// lock gives the right to connect. WhatsApp would answer a second connection by closing the first.
func (s session) lock(ctx context.Context, patience time.Duration) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, errInUse
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// create makes the file for the owner's eyes only. SQLite gives its other files the same mode.
func (s session) create() error {
	file, err := os.OpenFile(s.path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// open gives the linked device, or else a new one that has no ID.
func (s session) open(ctx context.Context) (*sqlstore.Container, *store.Device, error) {
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errUnlinked
	}
	const options = "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&_pragma=temp_store(memory)"
	db, err := sql.Open("sqlite", system.FileURL(s.path).String()+"?"+options)
	if err != nil {
		return nil, nil, err
	}
	container := sqlstore.NewWithDB(db, "sqlite", nil)
	device, err := loadDevice(ctx, db, container)
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("the session in %s can't be read: %w", s.path, err), db.Close())
	}
	return container, device, nil
}

func loadDevice(ctx context.Context, db *sql.DB, container *sqlstore.Container) (*store.Device, error) {
	var id int
	err := db.QueryRowContext(ctx, "PRAGMA application_id").Scan(&id)
	if err == nil && id == 0 { // The id comes first, so that it is in the file itself and not in its log.
		_, err = db.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA journal_mode = WAL", applicationID))
	}
	if err != nil {
		return nil, err
	}
	if err := container.Upgrade(ctx); err != nil {
		return nil, err
	}
	return container.GetFirstDevice(ctx)
}

// number is the linked account's.
func (s session) number(ctx context.Context) (string, error) {
	db, device, err := s.open(ctx)
	if err != nil {
		return "", err
	}
	defer db.Close()
	if device.ID == nil {
		return "", errUnlinked
	}
	return "+" + device.ID.User, nil
}
