package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/sdk"
)

// failure is the body of every refusal, the gateway's own included.
type failure struct {
	Text       string `json:"error"`
	Detail     string `json:"detail,omitempty" doc:"The same text, where CoPaw's clients look for it"`
	Code       string `json:"code,omitempty" doc:"From /api/control: the name of a gRPC status code, such as ABORTED"`
	RetryAfter int    `json:"retry_after,omitempty" doc:"Seconds to wait"`

	status int
}

func (f *failure) Error() string  { return f.Text }
func (f *failure) GetStatus() int { return f.status }

func fail(status int, format string, args ...any) *failure {
	text := fmt.Sprintf(format, args...)
	return &failure{Text: text, Detail: text, status: status}
}

func invalid(format string, args ...any) error { return fail(http.StatusBadRequest, format, args...) }
func missing(format string, args ...any) error { return fail(http.StatusNotFound, format, args...) }
func cannot(format string, args ...any) error {
	return fail(http.StatusNotImplemented, format, args...)
}

// misfit words what huma finds wrong with a request. It leaves out the values, which may be secrets.
func misfit(status int, text string, causes ...error) huma.StatusError {
	parts := []string{text}
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			parts = append(parts, detail.Location+": "+detail.Message)
		}
	}
	return fail(status, "%s", strings.Join(parts, "; "))
}

// explain gives an error of Control its HTTP status.
func explain(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	return fail(httpStatus(err), "%s", sdk.ErrorText(err))
}

// failureOf is an error of Control as the bridge reports it.
func failureOf(err error) *failure {
	return &failure{Text: sdk.ErrorText(err), Code: code.Code(status.Code(err)).String()}
}

func refuse(w http.ResponseWriter, err error) { writeJSON(w, httpStatus(err), failureOf(err)) }

// httpStatus is never 401, which always means the gateway's token.
func httpStatus(err error) int {
	switch status.Code(err) {
	case codes.Unknown, codes.InvalidArgument, codes.FailedPrecondition, codes.OutOfRange: // Control gives most refusals no code.
		return http.StatusBadRequest
	case codes.Unauthenticated, codes.PermissionDenied:
		return http.StatusForbidden
	case codes.NotFound:
		return http.StatusNotFound
	case codes.AlreadyExists, codes.Aborted:
		return http.StatusConflict
	case codes.ResourceExhausted:
		return http.StatusTooManyRequests
	case codes.Unimplemented:
		return http.StatusNotImplemented
	case codes.Unavailable:
		return http.StatusServiceUnavailable
	case codes.DeadlineExceeded:
		return http.StatusGatewayTimeout
	default:
		return http.StatusInternalServerError
	}
}
