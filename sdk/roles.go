package sdk

import (
	"context"

	"github.com/reef/reef/proto/reefv1"
)

// Listener serves on a port of its own, for a protocol that the gateway's routes can't carry.
type Listener interface {
	// Run lasts until the context ends, and calls listening once clients can connect.
	// It then has two seconds to close its connections.
	Run(ctx context.Context, listening func(url string)) error
}

// Tunnel makes the gateway reachable from outside.
type Tunnel interface {
	// Open lasts until the context ends, and calls opened once the public URL works.
	Open(ctx context.Context, gateway *reefv1.TunnelRequest, opened func(url string)) error
}

// Exporter passes what happens in the host on to a monitoring system.
type Exporter interface {
	Export(context.Context, *reefv1.SpanBatch) error
	// Flush is called when the host is about to stop.
	Flush(context.Context) error
}

// Transcriber writes down what a voice note says.
type Transcriber interface {
	Transcribe(context.Context, *reefv1.Attachment) (string, error)
}

// Speaker reads a reply aloud.
type Speaker interface {
	Speak(ctx context.Context, text string) (*reefv1.Attachment, error)
}

// Renewer trades a token from signing in for a later one.
type Renewer interface {
	Renew(context.Context, *reefv1.Credential) (*reefv1.Credential, error)
}
