package claude

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/provider/internal/relay"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/modelapi"
)

// The limits of a reply.
const (
	MaxReply  = 16 << 20
	maxBlocks = 4096
)

// Reply gathers the pieces of a reply, and passes its text and its reasoning on as they arrive.
type Reply struct {
	Prompt *Prompt
	From   modelapi.Service
	Out    relay.Sink
	// Stop is the stop reason, and Detail the service's explanation of it.
	Stop, Detail string
	Usage        *reefv1.Usage

	drafts []*draft
	size   int
}

type draft struct {
	Block
	index           int64
	text, signature strings.Builder
	// opening is the input that a call's block began with, which counts only if no other follows.
	opening string
	closed  bool
}

// Add takes a piece of the block at an index. The Text of a call's first piece, the one with its name, is its opening input.
func (r *Reply) Add(index int64, piece Block) error {
	if r.size += len(piece.Text) + len(piece.Signature) + len(piece.ID) + len(piece.Name); r.size > MaxReply || len(r.drafts) > maxBlocks {
		return r.From.TooLarge()
	}
	if piece.Name != "" {
		r.drafts = append(r.drafts, &draft{Block: piece, index: index, opening: piece.Text})
		r.Out.Alive(len(piece.Name) + len(piece.Text))
		return nil
	}
	d := r.find(index, piece.Kind)
	if d == nil && piece.Kind == Call { // It is for a tool that the service runs itself.
		r.Out.Alive(len(piece.Text))
		return nil
	}
	if d == nil {
		d = &draft{Block: piece, index: index}
		r.drafts = append(r.drafts, d)
	}
	d.text.WriteString(piece.Text)
	d.signature.WriteString(piece.Signature)
	switch {
	case piece.Text != "" && piece.Kind == Text:
		r.Out.Text(piece.Text)
	case piece.Text != "" && piece.Kind == Thought:
		r.Out.Reasoning(piece.Text)
	default:
		r.Out.Alive(len(piece.Text))
	}
	return nil
}

// Close ends the block at an index.
func (r *Reply) Close(index int64) {
	if d := r.find(index, Call); d != nil {
		d.closed = true
	}
}

func (r *Reply) find(index int64, kind Kind) *draft {
	for _, d := range slices.Backward(r.drafts) {
		if d.index == index && d.Kind == kind {
			return d
		}
	}
	return nil
}

// Count sets the usage. Both APIs count the cache's share apart from the rest of the input.
func (r *Reply) Count(input, cacheRead, cacheWrite, output int64) {
	tokens := func(n int64) uint32 { return uint32(min(max(n, 0), math.MaxUint32)) }
	r.Usage = &reefv1.Usage{
		InputTokens:       tokens(input + cacheRead + cacheWrite),
		CachedInputTokens: tokens(cacheRead), CacheWriteTokens: tokens(cacheWrite), OutputTokens: tokens(output),
	}
}

// Completion is the whole reply. With noCalls, it holds none, whatever the model did.
func (r *Reply) Completion(noCalls bool) (*reefv1.Completion, error) {
	const windowFull = "model_context_window_exceeded"
	truncated := r.Stop == "max_tokens" || r.Stop == windowFull
	blocks := r.blocks(truncated, noCalls)
	message := &reefv1.Message{Role: reefv1.Role_ROLE_ASSISTANT, Opaque: r.Prompt.by.write(blocks, r.Prompt.restart)}
	var text strings.Builder
	for _, block := range blocks {
		switch block.Kind {
		case Text:
			text.WriteString(block.Text)
		case Call:
			message.ToolCalls = append(message.ToolCalls, &reefv1.ToolCall{Id: block.ID, Name: block.Name, Arguments: block.Text})
		}
	}
	message.Text = text.String()

	switch empty := message.GetText() == "" && len(message.GetToolCalls()) == 0; {
	case r.Stop == "":
		return nil, r.From.BrokeOff(nil)
	case r.Stop == "refusal", r.Stop == "content_filtered", r.Stop == "guardrail_intervened":
		return nil, r.From.Fail(reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED, "declined to answer", cmp.Or(r.Detail, message.GetText()))
	case r.Stop == "malformed_model_output", r.Stop == "malformed_tool_use":
		return nil, r.From.Fail(reefv1.FailureKind_FAILURE_KIND_INTERRUPTED, "couldn't read its model's output", r.Stop)
	case r.Stop == windowFull && empty:
		return nil, r.From.Fail(reefv1.FailureKind_FAILURE_KIND_CONTEXT_OVERFLOW, "had no room left for a reply", "")
	}
	return &reefv1.Completion{Message: message, Usage: r.Usage, Truncated: truncated}, nil
}

func (r *Reply) blocks(truncated, noCalls bool) (blocks []Block) {
	for i, d := range r.drafts {
		block := d.Block
		block.Text, block.Signature = d.text.String(), d.signature.String()
		if block.Kind == Call {
			// A call that was cut off before its first argument must not pass for one that takes none.
			unfinished := !d.closed || truncated && i == len(r.drafts)-1
			if noCalls || unfinished && block.Text == "" {
				continue
			}
			block.Text = cmp.Or(block.Text, d.opening, "{}")
		}
		blocks = append(blocks, block)
	}
	return blocks
}
