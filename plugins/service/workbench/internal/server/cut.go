package server

import (
	"context"
	"net"
	"net/http"
	"time"
)

// farewell is how long a handler has to close properly, once its context has ended.
const farewell = time.Second

// connKey finds a request's connection in its context.
type connKey struct{}

// cutAfter ends a socket or a transfer soon after the context, whether or not its handler looks. The handler's return calls it off.
func cutAfter(ctx context.Context, w http.ResponseWriter, r *http.Request) (callOff func()) {
	returned, finished := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(finished)
		select {
		case <-returned:
			return
		case <-time.After(farewell):
		}
		if conn, ok := ctx.Value(connKey{}).(net.Conn); ok && r.ProtoMajor == 1 {
			_ = conn.Close()
			return
		}
		stream := http.NewResponseController(w) // Others share its connection.
		_, _ = stream.SetReadDeadline(time.Now()), stream.SetWriteDeadline(time.Now())
	})
	return func() {
		if close(returned); !stop() {
			<-finished
		}
	}
}
