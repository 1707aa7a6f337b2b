package openai

import (
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

const (
	permanent   = reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED
	overflow    = reefv1.FailureKind_FAILURE_KIND_CONTEXT_OVERFLOW
	interrupted = reefv1.FailureKind_FAILURE_KIND_INTERRUPTED
	notFound    = reefv1.FailureKind_FAILURE_KIND_NOT_FOUND
)

// readList reads a response that holds a list: under "data" or, at Together, bare.
func (t *target) readList(response *http.Response, of string) (entries []gjson.Result, whole gjson.Result, err error) {
	if response.StatusCode != http.StatusOK {
		return nil, whole, t.Refused(modelapi.ReadComplaint(response))
	}
	body, err := t.ReadAll(response.Body, maxReply)
	if err != nil {
		return nil, whole, err
	}
	whole, ok := modelapi.ParseJSON(body)
	data := whole
	if !whole.IsArray() {
		data = whole.Get("data")
	}
	if !ok || !data.Exists() {
		return nil, whole, t.Fail(notFound, "answered with something other than a list of "+of, modelapi.Describe(body))
	}
	return list(data), whole, nil
}
