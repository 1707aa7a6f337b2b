package sdk

import (
	"runtime"
	"sync"

	"github.com/reef/reef/proto/reefv1"
)

// Stream carries a reply to the host piece by piece. Pieces that come faster than they can be sent are joined.
// If the host stops listening, Chat's context ends.
type Stream struct {
	to     chatStream
	sender sync.WaitGroup

	mu      sync.Mutex
	waiting []piece
	sending bool
}

type pieceKind int

const (
	textPiece pieceKind = iota
	reasoningPiece
	unshownPiece
)

type piece struct {
	kind    pieceKind
	text    []byte
	unshown int
}

// Text sends the next piece of the reply.
func (s *Stream) Text(piece string) { s.add(textPiece, piece, 0) }

// Reasoning sends the next piece of the model's reasoning.
func (s *Stream) Reasoning(piece string) { s.add(reasoningPiece, piece, 0) }

// Alive says that the service is sending something else, such as a long tool call, so the host keeps waiting.
// unshown is how many bytes of it the model has written since the last call, which are paid for even if the reply breaks off.
func (s *Stream) Alive(unshown int) { s.add(unshownPiece, "", unshown) }

func (s *Stream) add(kind pieceKind, text string, unshown int) {
	s.mu.Lock()
	if n := len(s.waiting); n == 0 || s.waiting[n-1].kind != kind {
		s.waiting = append(s.waiting, piece{kind: kind})
	}
	last := &s.waiting[len(s.waiting)-1]
	last.text, last.unshown = append(last.text, text...), last.unshown+unshown
	wasIdle := !s.sending
	s.sending = true
	s.mu.Unlock()

	if runtime.GOARCH == "wasm" { // Its one thread might go on to wait for the runner.
		s.send()
	} else if wasIdle {
		s.sender.Go(s.send)
	}
}

func (s *Stream) send() {
	for pieces := s.take(); len(pieces) > 0; pieces = s.take() {
		for _, p := range pieces {
			_ = s.to.Send(p.event()) // A failed send ends the stream, and with it the context.
		}
	}
}

func (s *Stream) take() (pieces []piece) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pieces, s.waiting = s.waiting, nil
	s.sending = len(pieces) > 0
	return pieces
}

func (p piece) event() *reefv1.ChatEvent {
	switch p.kind {
	case textPiece:
		return &reefv1.ChatEvent{Event: &reefv1.ChatEvent_Text{Text: string(p.text)}}
	case reasoningPiece:
		return &reefv1.ChatEvent{Event: &reefv1.ChatEvent_Reasoning{Reasoning: string(p.text)}}
	default:
		return &reefv1.ChatEvent{UnshownBytes: uint32(p.unshown)}
	}
}
