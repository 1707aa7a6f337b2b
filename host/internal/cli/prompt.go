package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
)

// prompt asks line by line on the controlling terminal, which is there even when stdin is a pipe.
type prompt struct {
	*app
	tty   *os.File
	lines chan string
}

type choice struct {
	key, label string
	verdict    reefv1.Verdict
}

var choices = []choice{
	{"y", "yes", reefv1.Verdict_VERDICT_ONCE},
	{"c", "conversation", reefv1.Verdict_VERDICT_CONVERSATION},
	{"a", "always", reefv1.Verdict_VERDICT_ALWAYS},
	{"n", "no", reefv1.Verdict_VERDICT_DENY},
}

func (p *prompt) connect() (err error) {
	p.tty, err = os.Open(system.Terminal)
	return err
}

func (p *prompt) close() { _ = p.tty.Close() }

// line asks for one line. It is "" at the end of input, or of the context.
func (p *prompt) line(ctx context.Context, question string) string {
	if p.lines == nil {
		p.lines = make(chan string)
		go func() {
			defer close(p.lines)
			for scanner := bufio.NewScanner(p.tty); scanner.Scan(); {
				p.lines <- scanner.Text()
			}
		}()
	}
	// What was typed before the question was shown is no answer to it.
	for typedAhead := true; typedAhead; {
		select {
		case _, typedAhead = <-p.lines:
		case <-time.After(20 * time.Millisecond):
			typedAhead = false
		}
	}
	fmt.Fprint(os.Stderr, question)
	select {
	case line := <-p.lines:
		return strings.TrimSpace(line)
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		return ""
	}
}

// open asks in the background, since the answer may also come from another terminal.
func (p *prompt) open(ctx context.Context, approval *reefv1.Approval) (withdraw func()) {
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	asking.Go(func() { p.approve(ctx, approval) })
	return func() {
		cancel()
		asking.Wait()
	}
}

// approve puts an approval to the person. An empty line is a no.
func (p *prompt) approve(ctx context.Context, approval *reefv1.Approval) {
	p.tell("%s", describeApproval(approval))
	offered := slices.DeleteFunc(slices.Clone(choices), func(c choice) bool { return !slices.Contains(approval.GetChoices(), c.verdict) })
	offered[0].key, offered[0].label = "y", "yes" // The narrowest one, even where once isn't on offer.
	var labels []string
	for _, c := range offered {
		labels = append(labels, "["+c.key+"]"+c.label[1:])
	}
	for {
		typed := strings.ToLower(p.line(ctx, strings.Join(labels, ", ")+" (default no): "))
		i := slices.IndexFunc(offered, func(c choice) bool { return typed == c.key || typed == c.label || typed == "" && c.key == "n" })
		if ctx.Err() != nil {
			return
		} else if i < 0 {
			continue
		}
		answer := &reefv1.AnswerRequest{Id: approval.GetId(), Verdict: offered[i].verdict, AtTerminal: true}
		refused := answer.GetVerdict() == reefv1.Verdict_VERDICT_DENY
		if approval.GetNeedsCode() && !refused {
			if answer.Code = p.line(ctx, "One-time code: "); ctx.Err() != nil {
				return
			}
		}
		_, err := p.service.Answer(ctx, answer)
		if err != nil {
			p.tell("%v", err)
		}
		if err == nil || refused || !approval.GetNeedsCode() {
			return
		}
	}
}

func describeApproval(approval *reefv1.Approval) string {
	indented := "  | " + strings.ReplaceAll(strings.TrimRight(approval.GetDetail(), "\n"), "\n", "\n  | ")
	text := fmt.Sprintf("%s\n%s\nWhy: %s", approval.GetQuestion(), indented, strings.ReplaceAll(approval.GetReason(), "\n", `\n`))
	if remembers := approval.GetRemembers(); len(remembers) > 0 {
		text += "\nIf remembered, Reef may: " + strings.ReplaceAll(strings.Join(remembers, "; "), "\n", `\n`)
	}
	return text
}

// confirm asks a question at the terminal. With none, the answer is no.
func (a *app) confirm(ctx context.Context, question string) bool {
	prompt := &prompt{app: a}
	defer prompt.close()
	return isTerminal(os.Stdin) && prompt.connect() == nil &&
		slices.Contains([]string{"y", "yes"}, strings.ToLower(prompt.line(ctx, question+" [y]es, [n]o (default no): ")))
}
