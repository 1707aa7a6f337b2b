package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
)

// The spans that a query gives unless it says otherwise, and the most: with their text, those still fit in one message.
const (
	DefaultLimit = 20
	maxLimit     = 2000
)

// Traces gives the newest spans of a trace file that a query selects, oldest first. It skips lines that it can't read.
func Traces(path string, query *reefv1.TraceQuery) (spans []*reefv1.Span, err error) {
	if events := []string{Turn, ModelCall, ToolCall, Inbound, Outbound}; query.GetEvent() != "" && !slices.Contains(events, query.GetEvent()) {
		return nil, fmt.Errorf("there is no event %q; the events are %s", query.GetEvent(), strings.Join(events, ", "))
	}
	if query.GetLimit() > maxLimit {
		return nil, fmt.Errorf("the limit can be at most %d; for more, read %s", maxLimit, path)
	}
	file, size, err := openTrace(path, os.O_RDONLY, system.Shared)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	err = backward(file, size, func(_ int64, line []byte) bool {
		if span := new(reefv1.Span); (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(line, span) == nil && selects(query, span) {
			spans = append(spans, span)
		}
		return len(spans) < int(cmp.Or(query.GetLimit(), DefaultLimit))
	})
	slices.Reverse(spans)
	return spans, err
}

func selects(query *reefv1.TraceQuery, span *reefv1.Span) bool {
	id := strings.ToLower(query.GetId())
	if span.GetEvent() != cmp.Or(query.GetEvent(), span.GetEvent()) || span.GetEvent() == "" ||
		!strings.HasPrefix(span.GetId(), id) && !strings.HasPrefix(span.GetTraceId(), id) {
		return false
	}
	fields := []string{span.GetName(), span.GetSource(), span.GetConversation(), span.GetInput(), span.GetOutput()}
	if span.GetError() != "" {
		fields = append(fields, "error: "+span.GetError()) // So that "error" finds every failure.
	}
	wanted := strings.ToLower(query.GetContains())
	return slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(strings.ToLower(field), wanted) })
}
