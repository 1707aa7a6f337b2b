package main

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nbd-wtf/go-nostr"

	"github.com/reef/reef/proto/reefv1"
)

const (
	minute, hour, day nostr.Timestamp = 60, 60 * minute, 24 * hour
	// Anyone can publish a signed event again. From its oldest to its earliest, a message
	// is taken for less than the seven days in which the host knows a repeat.
	maxAge, maxSkew = 6 * day, hour
	// backdating is how much earlier than its message a gift wrap may be dated.
	backdating = 2 * day
)

// letter is a message and the time that its author gave it.
type letter struct {
	*reefv1.Inbound
	written nostr.Timestamp
}

// read says why an authentic event isn't a message for the bot from the time since oldest.
func (k keys) read(event *nostr.Event, oldest nostr.Timestamp) (letter, error) {
	message, protocol, err := k.open(event)
	if err != nil {
		return letter{}, err
	}
	others := slices.DeleteFunc(tagged(message, "p"), func(key string) bool { return key == message.PubKey })
	switch {
	case message.PubKey == k.public:
		return letter{}, errors.New("it is the bot's own")
	case !slices.Contains(others, k.public), protocol == legacy && firstTag(message, "p") != k.public: // In NIP-04, further keys are only mentioned.
		return letter{}, errors.New("it is for someone else")
	case protocol == wrapped && len(slices.Compact(others)) > 1:
		return letter{}, errors.New("it is in a group")
	case protocol == legacy && !utf8.ValidString(message.Content): // Nothing else in NIP-04 shows a wrong key.
		return letter{}, errors.New("it can't be decrypted")
	case message.CreatedAt < oldest:
		return letter{}, errors.New("it is too old")
	case message.CreatedAt > nostr.Now()+maxSkew:
		return letter{}, errors.New("it is dated in the future")
	}
	in := &reefv1.Inbound{
		Id: message.ID, Address: &reefv1.Address{Chat: string(protocol) + ":" + message.PubKey},
		Sender: message.PubKey, SenderAlias: npub(message.PubKey),
	}
	if message.Kind == kindFile {
		in.Attachments, err = attachments(message)
	} else {
		in.Text = strings.ToValidUTF8(message.Content, "\uFFFD")
	}
	return letter{in, message.CreatedAt}, err
}
