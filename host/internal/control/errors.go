package control

import (
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/gateway"
	"github.com/reef/reef/host/internal/memory"
	"github.com/reef/reef/host/internal/workspace"
)

// Mask hides the secrets in text that is about to be shown.
func (s *Service) Mask(text string) string { return strings.ToValidUTF8(s.secrets.String(text), "?") }

// public is err as a client may see it.
func (s *Service) public(err error) error {
	if err == nil {
		return nil
	}
	return codedError{codeOf(err), s.Mask(err.Error())}
}

func codeOf(err error) codes.Code {
	coded, isCoded := errors.AsType[codedError](err)
	_, outOfRounds := errors.AsType[*agent.IterationsError](err)
	switch {
	case isCoded:
		return coded.code
	case errors.Is(err, memory.ErrNotFound):
		return codes.NotFound
	case outOfRounds:
		return codes.OutOfRange
	case errors.Is(err, dispatch.ErrStopped) || errors.Is(err, workspace.ErrEdited):
		return codes.Aborted
	case errors.Is(err, gateway.ErrNoToken):
		return codes.Unauthenticated
	case errors.Is(err, gateway.ErrForeignOrigin):
		return codes.PermissionDenied
	case errors.Is(err, dispatch.ErrBusy) || errors.Is(err, gateway.ErrTooFast):
		return codes.ResourceExhausted
	case errors.Is(err, dispatch.ErrDraining) || errors.Is(err, gate.ErrSuspended):
		return codes.Unavailable
	}
	return codes.Unknown
}

// codedError reads as its message here, and as a status with its code across gRPC.
type codedError struct {
	code    codes.Code
	message string
}

func (e codedError) Error() string              { return e.message }
func (e codedError) GRPCStatus() *status.Status { return status.New(e.code, e.message) }
