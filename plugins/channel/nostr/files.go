package main

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// sealedFile is an attachment's ref.
type sealedFile struct {
	URL        string
	Key, Nonce []byte
}

// attachments reads a file message of NIP-17.
func attachments(message *nostr.Event) ([]*reefv1.Attachment, error) {
	key, badKey := hex.DecodeString(firstTag(message, "decryption-key"))
	nonce, badNonce := hex.DecodeString(firstTag(message, "decryption-nonce"))
	if firstTag(message, "encryption-algorithm") != "aes-gcm" || badKey != nil || badNonce != nil {
		return nil, errors.New("its file is encrypted in an unknown way")
	}
	ref, err := json.Marshal(sealedFile{strings.TrimSpace(message.Content), key, nonce})
	mediaType := strings.ToValidUTF8(firstTag(message, "file-type"), "")
	_, subtype, _ := strings.Cut(mediaType, "/")
	return []*reefv1.Attachment{{Name: strings.TrimSuffix("file."+subtype, "."), MediaType: mediaType, Ref: string(ref)}}, err
}

func (b *bot) Fetch(ctx context.Context, attachment *reefv1.Attachment) ([]byte, error) {
	var file sealedFile
	if json.Unmarshal([]byte(attachment.GetRef()), &file) != nil {
		return nil, b.service.Fail(chatapi.NotFound, "has no such file", "")
	}
	data, err := b.service.Download(ctx, file.URL, manifest.MaxFileSize)
	if err != nil {
		return nil, err
	}
	if data, err = file.decrypt(data); err != nil {
		return nil, b.service.Fail(chatapi.Refused, "has a file that can't be decrypted", err.Error())
	}
	return data, nil
}

func (f sealedFile) decrypt(data []byte) ([]byte, error) {
	block, err := aes.NewCipher(f.Key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithNonceSize(block, len(f.Nonce))
	if err != nil {
		return nil, err
	}
	return gcm.Open(data[:0], f.Nonce, data, nil)
}

// hostOf includes the port.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}
