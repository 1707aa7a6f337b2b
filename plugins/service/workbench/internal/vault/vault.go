// Package vault seals the secrets that the database holds, with AES-256-GCM.
package vault

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	version = 1
	keySize = 32
	ivSize  = 12
	tagSize = 16
)

type envelope struct {
	Version int    `json:"v"`
	KeyID   string `json:"kid"`
	IV      []byte `json:"iv"`
	Tag     []byte `json:"tag"`
	Data    []byte `json:"data"`
}

// Vault seals with the key that was supplied, or else with one that it generates into the database.
type Vault struct {
	db       *sql.DB
	log      *slog.Logger
	supplied []byte
}

// New takes a key in hex or base64, or none.
func New(db *sql.DB, log *slog.Logger, key string) (*Vault, error) {
	v := &Vault{db: db, log: log}
	if key = strings.TrimSpace(key); key == "" {
		return v, nil
	}
	for _, decode := range []func(string) ([]byte, error){hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString} {
		if decoded, err := decode(strings.TrimRight(key, "=")); err == nil && len(decoded) == keySize {
			v.supplied = decoded
			return v, nil
		}
	}
	return nil, errors.New("--encryption-key must be 32 bytes in base64 or hex, as `openssl rand -base64 32` makes")
}

func keyID(key []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(key)) }

func (v *Vault) sealingKey(ctx context.Context) (key []byte, err error) {
	if v.supplied != nil {
		return v.supplied, nil
	}
	if err := v.db.QueryRowContext(ctx, "SELECT key FROM vault_keys").Scan(&key); !errors.Is(err, sql.ErrNoRows) {
		return key, err
	}
	v.log.Warn("there is no --encryption-key, so the key for secrets is kept in the database that holds them")
	key = make([]byte, keySize)
	rand.Read(key)
	_, err = v.db.ExecContext(ctx, "INSERT INTO vault_keys (id, key) VALUES (?, ?)", keyID(key), key)
	return key, err
}

func gcm(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Seal gives an envelope that opens only for the same purpose, so that it is of no use in another row.
func (v *Vault) Seal(ctx context.Context, purpose string, secret []byte) (string, error) {
	key, err := v.sealingKey(ctx)
	if err != nil {
		return "", err
	}
	aead, err := gcm(key)
	if err != nil {
		return "", err
	}
	all := aead.Seal(nil, nil, secret, []byte(purpose))
	tag := len(all) - tagSize
	sealed, err := json.Marshal(envelope{version, keyID(key), all[:ivSize], all[tag:], all[ivSize:tag]})
	return string(sealed), err
}

// ErrUnreadable is for an envelope that is damaged, or whose key is missing.
var ErrUnreadable = bench.Refuse(http.StatusConflict, "secret_unreadable",
	"a stored secret can't be read; start the server with the --encryption-key that it was saved under, or enter it again")

// Open gives what was sealed.
func (v *Vault) Open(ctx context.Context, purpose, sealed string) ([]byte, error) {
	var e envelope
	if json.Unmarshal([]byte(sealed), &e) != nil || e.Version != version {
		return nil, ErrUnreadable
	}
	key := v.supplied
	if keyID(key) != e.KeyID {
		if err := v.db.QueryRowContext(ctx, "SELECT key FROM vault_keys WHERE id = ?", e.KeyID).Scan(&key); errors.Is(err, sql.ErrNoRows) {
			return nil, ErrUnreadable
		} else if err != nil {
			return nil, err
		}
	}
	aead, err := gcm(key)
	if err != nil {
		return nil, ErrUnreadable
	}
	secret, err := aead.Open(nil, nil, slices.Concat(e.IV, e.Data, e.Tag), []byte(purpose))
	if err != nil {
		return nil, ErrUnreadable
	}
	return secret, nil
}
