package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// The error codes of JSON-RPC and ACP.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeAuthRequired   = -32000
	codeNotFound       = -32002
)

// agent is Reef as one client sees it, on either transport.
type agent struct {
	control reefv1.ControlClient
	// admission is how a client of the server got in. An editor on stdio has none.
	admission *reefv1.Admission

	client *acp.AgentSideConnection
	// life ends with the connection, and before any call to the client fails for that reason.
	life   context.Context
	hangUp context.CancelFunc

	showsNotices atomic.Bool
	revoked      atomic.Bool
	sessions     sync.Map // By id, those that the client has opened.
}

var _ acp.AgentLoader = (*agent)(nil)

// lasting says whether turns go on without the client.
func (a *agent) lasting() bool { return a.admission != nil }

// gone says whether the connection has ended, also if it was the library that ended it.
func (a *agent) gone() bool {
	select {
	case <-a.client.Done():
		return true
	default:
		return a.life.Err() != nil
	}
}

// admit asks again whether the client may have work done. One that no longer may is told so, and then dropped.
func (a *agent) admit(ctx context.Context) error {
	if a.admission == nil {
		return nil
	}
	_, err := a.control.AdmitClient(ctx, a.admission)
	if code := status.Code(err); code == codes.Unauthenticated || code == codes.PermissionDenied {
		a.revoked.Store(true)
		a.hangUp()
	}
	return err
}

// failure gives Control's sentence as the error's message, which is what clients show.
func failure(err error) error {
	switch status.Code(err) {
	case codes.OK:
		return nil
	case codes.Unauthenticated:
		return acp.NewRequestError(codeAuthRequired, sdk.ErrorText(err), nil)
	default:
		return acp.NewRequestError(codeInternal, sdk.ErrorText(err), nil)
	}
}

func invalid(format string, args ...any) error {
	return acp.NewRequestError(codeInvalidParams, fmt.Sprintf(format, args...), nil)
}

func introduction() acp.InitializeResponse {
	return acp.InitializeResponse{
		ProtocolVersion: acp.ProtocolVersionNumber,
		AgentInfo:       &acp.Implementation{Name: "reef", Title: new("Reef"), Version: version},
		AuthMethods:     []acp.AuthMethod{},
		AgentCapabilities: acp.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: acp.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: acp.SessionCapabilities{
				List: &acp.SessionListCapabilities{}, Resume: &acp.SessionResumeCapabilities{},
				Close: &acp.SessionCloseCapabilities{}, Delete: &acp.SessionDeleteCapabilities{},
			},
		},
	}
}

func (a *agent) Initialize(_ context.Context, req acp.InitializeRequest) (acp.InitializeResponse, error) {
	can := req.ClientCapabilities.Session
	a.showsNotices.Store(can != nil && can.Notices != nil)
	return introduction(), nil
}

// The library requires these four methods, which Reef doesn't announce.

func (*agent) Authenticate(context.Context, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return acp.AuthenticateResponse{}, acp.NewMethodNotFound(acp.AgentMethodAuthenticate)
}

func (*agent) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return acp.LogoutResponse{}, acp.NewMethodNotFound(acp.AgentMethodLogout)
}

func (*agent) SetSessionMode(context.Context, acp.SetSessionModeRequest) (acp.SetSessionModeResponse, error) {
	return acp.SetSessionModeResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionSetMode)
}

func (*agent) SetSessionConfigOption(context.Context, acp.SetSessionConfigOptionRequest) (acp.SetSessionConfigOptionResponse, error) {
	return acp.SetSessionConfigOptionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionSetConfigOption)
}
