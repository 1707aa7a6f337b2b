package config

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/reef/reef/proto/stored"
)

const (
	// sealedPrefix precedes hex(nonce, ciphertext, tag) under ChaCha20-Poly1305, which is also ZeroClaw's format.
	sealedPrefix = "enc2:"
	sealFormat   = 2
	// xorPrefix precedes hex(text XOR key), which old ZeroClaw files hold. It is read and never written.
	xorPrefix = "enc:"
)

var errWrongKey = errors.New("it is damaged, or was encrypted with another key")

// Vault encrypts secrets with the key in the home, so that a copy of the config alone gives none away.
type Vault struct{ home string }

// NewVault returns the vault of a home. Its key is created on first use.
func NewVault(at Location) *Vault { return &Vault{home: at.Home} }

func (v *Vault) keyFile() string { return filepath.Join(v.home, ".secret_key") }

// Seal encrypts a secret.
func (v *Vault) Seal(secret string) (string, error) {
	fresh := make([]byte, chacha20poly1305.KeySize)
	_, _ = rand.Read(fresh) // It never fails.
	if _, err := CreateFile(v.keyFile(), []byte(hex.EncodeToString(fresh)+"\n")); err != nil {
		return "", err
	}
	_, aead, err := v.load()
	if err != nil {
		return "", err
	}
	nonce := make([]byte, aead.NonceSize())
	_, _ = rand.Read(nonce)
	return sealedPrefix + hex.EncodeToString(aead.Seal(nonce, nonce, []byte(secret), nil)), nil
}

// Open decrypts a secret. Plain text comes back as it is.
func (v *Vault) Open(written string) (string, error) {
	encoded, sealed := strings.CutPrefix(written, sealedPrefix)
	encoded, xored := strings.CutPrefix(encoded, xorPrefix)
	if !sealed && !xored {
		return written, refuseLaterSeal(written)
	}
	secretKey, aead, err := v.load()
	if err != nil {
		return "", err
	}
	data, err := hex.DecodeString(encoded)
	if err != nil || sealed && len(data) < aead.NonceSize() {
		return "", errWrongKey
	}
	if !sealed {
		for i := range data {
			data[i] ^= secretKey[i%len(secretKey)]
		}
		return string(data), nil
	}
	if data, err = aead.Open(nil, data[:aead.NonceSize()], data[aead.NonceSize():], nil); err != nil {
		return "", errWrongKey
	}
	return string(data), nil
}

// refuseLaterSeal keeps a secret with a prefix such as enc3: from being taken for plain text, and sent.
func refuseLaterSeal(written string) error {
	prefix, _, found := strings.Cut(written, ":")
	if number, sealed := strings.CutPrefix(prefix, "enc"); found && sealed {
		format, _ := strconv.Atoi(number)
		return stored.Check(format, sealFormat)
	}
	return nil
}

func (v *Vault) load() ([]byte, cipher.AEAD, error) {
	text, err := os.ReadFile(v.keyFile())
	if err != nil {
		return nil, nil, err
	}
	secretKey, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(secretKey) != chacha20poly1305.KeySize {
		return nil, nil, fmt.Errorf("%s must hold 64 hexadecimal digits", v.keyFile())
	}
	aead, err := chacha20poly1305.New(secretKey)
	return secretKey, aead, err
}
