package main

import (
	"strings"

	"github.com/nbd-wtf/go-nostr"
	"github.com/nbd-wtf/go-nostr/nip19"
	"github.com/nbd-wtf/go-nostr/nip44"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// keys are an identity's, in hex.
type keys struct{ secret, public string }

func parseKeys(written string) (keys, error) {
	if secret, ok := decodeKey("nsec", written); ok {
		public, _ := nostr.GetPublicKey(secret) // It is hex.
		// Only this call checks that the number is in the curve's range.
		if _, err := nip44.GenerateConversationKey(public, secret); err == nil {
			return keys{secret, public}, nil
		}
	}
	return keys{}, reefv1.Failf(chatapi.Auth, "private_key isn't a private key: it starts with nsec1, or is 64 hex digits")
}

func parsePublicKey(written string) (key string, ok bool) {
	key, ok = decodeKey("npub", written)
	return key, ok && nostr.IsValidPublicKey(key)
}

// decodeKey reads hex, or bech32 with the given prefix.
func decodeKey(prefix, written string) (key string, ok bool) {
	key = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(written)), "nostr:")
	if strings.HasPrefix(key, prefix+"1") {
		_, value, _ := nip19.Decode(key) // After an error there is no value.
		key, _ = value.(string)
	}
	return key, nostr.IsValid32ByteHex(key)
}

func npub(key string) string {
	encoded, _ := nip19.EncodePublicKey(key) // It is hex.
	return encoded
}

func (k keys) sign(event *nostr.Event) error { return event.Sign(k.secret) }

// authentic also checks the id, and the key's spelling, which the library's check of a signature leaves out.
func authentic(event *nostr.Event) bool {
	if !nostr.IsValid32ByteHex(event.PubKey) || event.ID != event.GetID() {
		return false
	}
	signed, _ := event.CheckSignature()
	return signed
}

// tagged lists the values of an event's tags of one name.
func tagged(event *nostr.Event, name string) (values []string) {
	for _, tag := range event.Tags {
		if len(tag) > 1 && tag[0] == name {
			values = append(values, tag[1])
		}
	}
	return values
}

// firstTag is empty if there is none of that name.
func firstTag(event *nostr.Event, name string) string {
	if values := tagged(event, name); len(values) > 0 {
		return values[0]
	}
	return ""
}
