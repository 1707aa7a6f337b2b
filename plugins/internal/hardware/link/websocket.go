package link

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/coder/websocket"
)

// WebSocket dials a ws:// or wss:// address. A board is near, and is that one address: no proxy is used, and no redirect followed.
func WebSocket(address string) Dial {
	client := &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return func(ctx context.Context) (Wire, error) {
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "ws" && u.Scheme != "wss" {
			return nil, errors.New("its path must be an address that starts with ws:// or wss://")
		}
		conn, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial does.
		if withAddress, ok := errors.AsType[*url.Error](err); ok {
			err = withAddress.Err // The address may hold a token.
		}
		if err != nil {
			return nil, fmt.Errorf("%s can't be reached (%w); the board works again as soon as it can", u.Host, err)
		}
		conn.SetReadLimit(maxLine)
		return socket{conn}, nil
	}
}

type socket struct{ conn *websocket.Conn }

func (s socket) Send(ctx context.Context, line []byte) error {
	return s.conn.Write(ctx, websocket.MessageText, line)
}

func (s socket) Receive() ([]byte, error) {
	_, message, err := s.conn.Read(context.Background())
	return message, err
}

func (s socket) Close() error { return s.conn.CloseNow() }
