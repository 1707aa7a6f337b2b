// Package lines holds the JSON lines that a WASM module and its runner exchange, as docs/wasm.md describes them.
package lines

import (
	"bytes"
	"encoding/json"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/proto/reefv1"
)

const bodyKey = `,"body":`

// Frame is one line.
type Frame struct {
	// ID names a call. The runner's are odd and the module's are even.
	ID uint64 `json:"id"`
	// Method opens a call.
	Method string `json:"method,omitempty"`
	// Call is the runner's call for which the module makes this one.
	Call uint64          `json:"call,omitempty"`
	Body json.RawMessage `json:"body,omitempty"`
	// End marks the answering side's last frame.
	End     bool            `json:"end,omitempty"`
	Failure json.RawMessage `json:"failure,omitempty"`
	// Cancel is how the opening side gives a call up.
	Cancel bool `json:"cancel,omitempty"`
}

// Last is the frame that ends a call with err or else with body, which may be nil.
func Last(id uint64, body any, err error) Frame {
	frame := Frame{ID: id, End: true}
	if err == nil && body != nil {
		frame.Body, err = Encode(body)
	}
	if err != nil {
		failure, _ := reefv1.AsFailure(err)
		told := reefv1.Failf(failure.GetKind(), "%s", reefv1.ErrorText(err))
		told.RetryAfterMs, told.Capability = failure.GetRetryAfterMs(), failure.GetCapability()
		frame.Failure, _ = Encode(told) // Failf makes its text valid.
	}
	return frame
}

// Err is the frame's failure, if it has one.
func (f Frame) Err() error {
	if absent(f.Failure) {
		return nil
	}
	failure := &reefv1.Failure{}
	if err := Decode(f.Failure, failure); err != nil {
		return err
	}
	return failure
}

// HasBody reports whether the frame carries a message.
func (f Frame) HasBody() bool { return !absent(f.Body) }

// Line is the frame as it is written. Its method must be one of the protocol's, and its body and failure from [Encode].
// Unlike json.Marshal, this doesn't read through them again, which is slow in a module.
func (f Frame) Line() []byte {
	line := strconv.AppendUint(append(make([]byte, 0, 128+len(f.Body)), `{"id":`...), f.ID, 10)
	if f.Method != "" {
		line = append(append(append(line, `,"method":"`...), f.Method...), '"')
	}
	if f.Call != 0 {
		line = strconv.AppendUint(append(line, `,"call":`...), f.Call, 10)
	}
	if f.End {
		line = append(line, `,"end":true`...)
	}
	if f.Cancel {
		line = append(line, `,"cancel":true`...)
	}
	if len(f.Failure) > 0 {
		line = append(append(line, `,"failure":`...), f.Failure...)
	}
	if len(f.Body) > 0 {
		line = append(append(line, bodyKey...), f.Body...)
	}
	return append(line, "}\n"...)
}

// Split undoes [Frame.Line], which puts the body last, without reading through the body.
func Split(line []byte) (frame Frame, err error) {
	head, body, found := bytes.Cut(line, []byte(bodyKey))
	if found {
		head = append(head, '}') // In place of the comma.
	}
	err = json.Unmarshal(head, &frame)
	frame.Body = bytes.TrimSuffix(body, []byte("}\n"))
	return frame, err
}

// Encode writes a protobuf message, or one of this package's, as a body.
func Encode(message any) (json.RawMessage, error) {
	switch m := message.(type) {
	case *reefv1.CallResponse: // Its Go tags give JSON that protojson reads, and a module writes that much sooner.
	case proto.Message:
		return protojson.MarshalOptions{AllowPartial: true}.Marshal(m)
	}
	return json.Marshal(message)
}

// Decode reads a body into a message. An absent body is an empty message.
func Decode(body json.RawMessage, message any) error {
	if absent(body) {
		return nil
	}
	if m, ok := message.(proto.Message); ok {
		return protojson.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true}.Unmarshal(body, m)
	}
	return json.Unmarshal(body, message)
}

// DecodeCall is [Decode] for the runner's own spelling of a tool call, and much quicker in a module.
func DecodeCall(body json.RawMessage, req *reefv1.CallRequest) error {
	// A field whose name is one word has the same Go tag and JSON name.
	return json.Unmarshal(body, &struct {
		*reefv1.CallRequest
		MaxOutput *uint32 `json:"maxOutput"`
	}{req, &req.MaxOutput})
}

func absent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }
