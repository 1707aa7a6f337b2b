package lucid

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/reef/reef/plugins/internal/attached"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const (
	// keyPrefix starts the key of what lucid alone knows.
	keyPrefix = "lucid:"
	// maxText is well below the kernel's limit for one argument.
	maxText, maxOutput = 16 << 10, 256 << 10
)

// program is the lucid command.
type program struct {
	settings
	env sdk.Env
	// failed is when it last did.
	failed atomic.Pointer[time.Time]
}

func (p *program) store(ctx context.Context, e *reefv1.Entry) {
	kind := "learning"
	switch e.GetCategory() {
	case "core":
		kind = "decision"
	case "daily":
		kind = "context"
	case "conversation":
		kind = "conversation"
	}
	p.run(ctx, p.StoreTimeoutMs, "store", textOf(e), "--type="+kind)
}

func (p *program) recall(ctx context.Context, query string) []*reefv1.Entry {
	return readContext(p.run(ctx, p.RecallTimeoutMs, "context", query, fmt.Sprint("--budget=", p.Budget)))
}

// readContext reads the lines "- [type] text" of a <lucid-context> block, which come best first.
func readContext(output string) (entries []*reefv1.Entry) {
	_, block, _ := strings.Cut(output, "<lucid-context>")
	seen := map[string]bool{}
	for line := range strings.Lines(block) {
		if line = strings.TrimSpace(line); line == "</lucid-context>" {
			break
		}
		item, listed := strings.CutPrefix(line, "- [")
		label, text, _ := strings.Cut(item, "]")
		if text = strings.TrimSpace(text); listed && text != "" && !seen[text] {
			seen[text] = true
			entries = append(entries, &reefv1.Entry{
				Key: keyPrefix + digest(text), Content: text, Category: categoryOf(label),
				UpdatedAt: time.Now().Unix(), Score: max(1-0.05*float64(len(entries)), 0.1),
			})
		}
	}
	return entries
}

func categoryOf(label string) string {
	switch label = strings.ToLower(label); label {
	case "decision", "learning", "solution":
		return "core"
	case "context", "conversation":
		return "conversation"
	case "bug":
		return "daily"
	}
	return label
}

// argument keeps a text from being taken for anything else: lucid looks for its options in every argument, and the host expands "~/".
func argument(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "~") {
		text = " " + text
	}
	return strings.ToValidUTF8(text[:min(len(text), maxText)], "")
}

// run gives the output, or nothing if lucid fails or has failed lately.
func (p *program) run(ctx context.Context, timeoutMs int, command, text, option string) string {
	text, failed := argument(text), p.failed.Load()
	if text == "" || failed != nil && time.Since(*failed) < time.Duration(p.FailureCooldownMs)*time.Millisecond {
		return ""
	}
	timed, cancel := context.WithTimeout(ctx, time.Duration(timeoutMs)*time.Millisecond)
	defer cancel()
	output, err := p.attach(timed, []string{p.Cmd, command, text, option, "--project=" + p.env.Site.GetWorkspace()})
	if err != nil && ctx.Err() == nil {
		p.failed.Store(new(time.Now()))
		p.env.Log.Warn("lucid failed, and is left alone for a while; see [plugins.lucid]", "command", command, "cause", sdk.ErrorText(err))
	}
	return output
}

// attach has the host run the program, confined.
func (p *program) attach(ctx context.Context, argv []string) (string, error) {
	server := &reefv1.Server{Name: "lucid", Argv: argv, Write: p.Write, Read: p.Read, Network: p.Network, Finishes: true}
	lucid, err := attached.Start(ctx, p.env.Host, server)
	if err != nil {
		return "", err
	}
	output, err := io.ReadAll(io.LimitReader(lucid, maxOutput+1))
	if err != nil {
		return "", err
	} else if len(output) > maxOutput {
		return "", fmt.Errorf("it printed more than %d KiB", maxOutput>>10)
	}
	return strings.ToValidUTF8(string(output), "?"), nil
}
