package main

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/coder/websocket"

	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/sdk"
)

// maxFrame is how much of a message that is too large is skipped. Past it, the socket closes.
const maxFrame = 64 << 20

func (s *site) upgrade(w http.ResponseWriter, r *http.Request) {
	admission, err := s.admit(r)
	if err != nil {
		refuse(w, httpStatus(err), sdk.ErrorText(err))
		return
	}
	select {
	case s.sockets <- struct{}{}:
		defer func() { <-s.sockets }()
	default:
		refuse(w, http.StatusServiceUnavailable, fmt.Sprintf("%d sockets are open already; close one", maxSockets))
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		InsecureSkipVerify: true, // Control has judged the origin.
		// A browser that offers subprotocols fails unless one is chosen.
		Subprotocols: []string{"acp", bearerProtocol + admission.GetToken()},
	})
	if err != nil {
		return
	}
	conn.SetReadLimit(maxFrame)
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	go socket{conn}.ping(ctx)
	a := &agent{control: s.control, admission: admission}
	serve(ctx, a, socket{conn})
	if a.revoked.Load() {
		_ = conn.Close(websocket.StatusPolicyViolation, "this client is no longer admitted")
	} else {
		_ = conn.Close(websocket.StatusGoingAway, "the server is stopping") // Or the client has left, and hears nothing.
	}
}

// socket is the transport with one message a frame.
type socket struct{ conn *websocket.Conn }

func (s socket) read() ([]byte, error) {
	_, frame, err := s.conn.Reader(context.Background()) // A context that ends would cut the socket, with no closing frame.
	if err != nil {
		return nil, err
	}
	message, err := io.ReadAll(io.LimitReader(frame, maxMessage+1))
	if err == nil && len(message) > maxMessage {
		_, err = io.Copy(io.Discard, frame)
	}
	return message, err
}

func (s socket) write(message []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, message)
}

// ping keeps proxies from dropping a quiet socket, and drops one whose client has vanished.
func (s socket) ping(ctx context.Context) {
	for pause.For(ctx, patience) == nil {
		wait, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		err := s.conn.Ping(wait)
		if cancel(); err != nil {
			_ = s.conn.CloseNow()
			return
		}
	}
}
