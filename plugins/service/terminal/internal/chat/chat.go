// Package chat is the terminal chat. One goroutine owns its state, and takes keys and a turn's events in turn.
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/terminal/internal/screen"
	"github.com/reef/reef/proto/reefv1"
)

const (
	frameTime = 60 * time.Millisecond
	idleTime  = time.Second
	// callTimeout bounds the short calls to the host, during which keys wait.
	callTimeout = 10 * time.Second
)

var (
	errLeft     = errors.New("the person left")
	errHostGone = errors.New("the host has stopped, so the chat can't go on")
)

type chat struct {
	control reefv1.ControlClient
	term    *screen.Terminal
	folder  string
	host    int // The process that started the chat.

	session string
	spoken  bool // Something was said in this session.

	editor *editor
	hint   string  // Shown under the editor until the next key.
	queue  []entry // Entered, and waiting for the turn to end.
	turn   *turn   // Nil between turns.
}

// Run chats until the person leaves. An empty session starts a new conversation.
func Run(ctx context.Context, control reefv1.ControlClient, model *reefv1.ModelChoice, session string) (err error) {
	status, err := control.GetStatus(ctx, &reefv1.Empty{})
	if err != nil {
		return err
	}
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	signals := make(chan os.Signal, 4)
	uv.NotifyWinch(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	term, err := screen.Open()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, term.Close()) }()

	c := &chat{
		control: control, term: term, folder: folder, host: os.Getppid(),
		session: cmp.Or(session, newSession()), editor: newEditor("› "),
	}
	c.greet(model, status)
	err = c.loop(ctx, signals)
	c.interrupt()
	c.sayHowToResume()
	if errors.Is(err, errLeft) {
		return nil
	}
	return err
}

func (c *chat) loop(ctx context.Context, signals <-chan os.Signal) error {
	for {
		// Keys come in bursts, of which only the end is worth drawing.
		if len(c.term.Input) == 0 {
			if err := c.draw(); err != nil {
				return err
			}
		}
		if err := c.handleNext(ctx, signals); err != nil {
			return err
		}
		if err := c.takeQueued(ctx); err != nil {
			return err
		}
	}
}

// handleNext returns once there is something new to draw. A turn's events gather until the next frame.
func (c *chat) handleNext(ctx context.Context, signals <-chan os.Signal) error {
	var updates <-chan update
	wait := idleTime
	if c.turn != nil {
		updates, wait = c.turn.updates, frameTime
	}
	for frame := time.After(wait); ; {
		select {
		case next := <-updates:
			if next.err != nil {
				return c.onFailure(ctx, next.err)
			}
			if c.onEvent(next.event); c.turn == nil {
				return nil
			}
		case event, open := <-c.term.Input:
			if !open {
				return errLeft
			}
			return c.onInput(ctx, event)
		case sig := <-signals:
			return c.onSignal(sig)
		case now := <-frame:
			if os.Getppid() != c.host {
				return errHostGone
			}
			c.expire(now)
			return nil
		}
	}
}

func (c *chat) onSignal(sig os.Signal) error {
	switch sig {
	case syscall.SIGINT:
		c.onCtrlC()
	case syscall.SIGTERM, syscall.SIGHUP:
		return fmt.Errorf("the chat was ended by a signal: %v", sig)
	default: // The window has a new size, which drawing measures.
	}
	return nil
}

func (c *chat) onInput(ctx context.Context, event uv.Event) error {
	c.hint = ""
	switch key := keyName(event); {
	case key == "ctrl+c":
		c.onCtrlC()
	case key == "ctrl+d" && c.editor.empty():
		return errLeft
	case c.offerToQuestion(ctx, event):
	case key == "enter":
		if entered, ok := c.editor.enter(); ok {
			c.queue = append(c.queue, entered)
		}
	default:
		c.editor.handle(event)
	}
	return nil
}

func (c *chat) onCtrlC() {
	switch {
	case c.turn != nil:
		c.interrupt()
	case c.editor.empty():
		c.hint = "Press Ctrl-D or type /quit to leave."
	default:
		c.editor.clear()
	}
}

func (c *chat) takeQueued(ctx context.Context) error {
	for c.turn == nil && len(c.queue) > 0 {
		next := c.queue[0]
		c.queue = c.queue[1:]
		c.term.Print("")
		c.say(display.Accent.Styled("› "), display.Bold.Styled(display.Clean(next.shown)))
		if !isCommand(next.text) || isCompact(next.text) {
			c.startTurn(ctx, next.text)
		} else if err := c.runCommand(next.text); err != nil {
			return err
		}
	}
	return nil
}

// say prints text that is already clean, wrapped beside a marker.
func (c *chat) say(marker, text string) { c.term.Print(display.Hang(marker, text, c.width())...) }

func (c *chat) width() int {
	width, _ := c.term.Size()
	return width
}

// keyName is "" for anything but a key. A line feed counts as Enter,
// which is how Enter arrives if it was typed before the chat began.
func keyName(event uv.Event) string {
	key, ok := event.(uv.KeyPressEvent)
	switch {
	case !ok:
		return ""
	case key.String() == "ctrl+j":
		return "enter"
	default:
		return key.String()
	}
}
