package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// Access is who may call a route. The zero value is the safe one.
type Access int

// The levels of access.
const (
	SignedIn Access = iota
	InstallerOnly
	Anyone
)

// Route is one of the server's. All are in one table, and the server applies its rules before it calls Handle.
type Route struct {
	// Pattern is as for [http.ServeMux], with a method. The wildcards {session} and {project} must name one of
	// the caller's own, and another's is answered as a missing one. Nothing else in a request may name either.
	Pattern string
	Access  Access
	// MaxBody is in bytes, if it needs more than 1 MiB.
	MaxBody int64
	Handle  func(*Call) error
}

// Call is a request that has passed. Its context also ends when the caller's sign-in does, and with it any socket.
// The origin of a socket, and of any method but GET, has been checked.
type Call struct {
	http.ResponseWriter
	Request *http.Request
	User    User
	// Session is set if the pattern has {session}.
	Session Session
}

// Unwrap lets [http.ResponseController], and so a socket, reach the connection.
func (c *Call) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// Decode reads a JSON body.
func (c *Call) Decode(into any) error {
	err := json.NewDecoder(c.Request.Body).Decode(into)
	if past, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Refuse(http.StatusRequestEntityTooLarge, "too_large", "the request is larger than %d KiB", past.Limit>>10)
	} else if err != nil {
		return Refuse(http.StatusBadRequest, "validation", "the request isn't the JSON that this route takes: %v", err)
	}
	return nil
}

// Reply answers with JSON.
func (c *Call) Reply(value any) error {
	c.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(c).Encode(value) // It fails only if the caller has left.
	return nil
}

// Refusal is an error that is meant for the caller. Any other is logged, and answered with a 500.
type Refusal struct {
	Status int `json:"-"`
	// Code is for programs, such as "workspace_persistence_unavailable", and Message for people.
	Code    string `json:"error"`
	Message string `json:"message"`
	// Detail is whatever else a page needs, such as the projects that are running.
	Detail any `json:"detail,omitempty"`
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Message }

// Refuse makes a [Refusal].
func Refuse(status int, code, format string, args ...any) *Refusal {
	return &Refusal{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// ErrNotFound is the answer for what is missing, and for what is somebody else's.
var ErrNotFound = Refuse(http.StatusNotFound, "not_found", "there is no such thing")

// Outside is the answer for a path that isn't below a place's base.
func Outside(base string) *Refusal {
	return Refuse(http.StatusForbidden, "session_outside_base", "that folder is outside %s", base)
}

// ErrShuttingDown is the answer once the server is to stop.
var ErrShuttingDown = Refuse(http.StatusServiceUnavailable, "shutting_down", "the workbench is stopping")
