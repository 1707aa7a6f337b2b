package main

import (
	"errors"
	"strings"

	"github.com/nbd-wtf/go-nostr"
)

// authMode is when the bot answers a relay's challenge (NIP-42).
type authMode int

const (
	// onDemand doesn't tell a relay who is sending unless it must.
	onDemand authMode = iota
	// eager is for reading, since some relays withhold private messages without saying so.
	eager
)

// errAgain starts a job again, since the relay may now answer otherwise. That happens twice for a challenge:
// when the proof is sent, as older relays give no verdict, and at the verdict, as others don't work in order.
var errAgain = errors.New("authentication has changed")

type authState struct {
	mode authMode
	// challenge is the relay's latest, and answered the last for which a proof was sent.
	challenge, answered string
	// proof is the id of one that has had no verdict.
	proof string
}

// negotiate deals with a frame that is about authentication. Its error may be errAgain.
func (r *relay) negotiate(f frame) (handled bool, err error) {
	a, demanded := &r.auth, strings.HasPrefix(f.reason, "auth-required:")
	if f.label == "AUTH" {
		a.challenge = f.id
	}
	switch {
	case f.label == "OK" && a.proof != "" && f.id == a.proof:
		a.proof = ""
		return true, errAgain
	case a.challenge != a.answered && (demanded || a.mode == eager):
		return true, r.prove()
	}
	// A demand is out of date if a verdict, or the answer to a later try, is on its way.
	return f.label == "AUTH" || demanded && (a.proof != "" || r.owed[f.id] > 0), nil
}

func (r *relay) prove() error {
	proof := nostr.Event{Kind: kindAuth, CreatedAt: nostr.Now(), Tags: nostr.Tags{{"relay", r.url}, {"challenge", r.auth.challenge}}}
	if err := r.keys.sign(&proof); err != nil {
		return err
	}
	r.auth.answered, r.auth.proof = r.auth.challenge, proof.ID
	if err := r.send("AUTH", proof); err != nil {
		return err
	}
	return errAgain
}
