package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/markup"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/proto/reefv1"
)

// command is what a message that starts with a slash and its name does.
type command struct {
	// One with no summary isn't listed.
	name, summary     string
	urgent, takesArgs bool
	// needsPast says that it means nothing in a thread that it opens.
	needsPast bool
	run       func(x *exchange, ctx context.Context, args []string) (reply string, err error)
}

func commands() []command {
	return []command{
		{name: "new", summary: "Start a new conversation", needsPast: true, run: (*exchange).startAnew},
		{name: "stop", summary: "Stop the current answer, and drop those that wait", urgent: true, takesArgs: true, run: (*exchange).stopTurns},
		{name: "model", summary: "Show the model, or switch it for this chat", takesArgs: true, run: (*exchange).chooseModel},
		{name: "status", summary: "Show what I am doing", urgent: true, needsPast: true, run: (*exchange).showStatus},
		{name: "cost", summary: "Show what has been spent", urgent: true, run: (*exchange).showCost},
		{name: "compact", summary: "Replace the conversation so far with a summary", needsPast: true, run: (*exchange).compact},
		{name: "help", summary: "List the commands", urgent: true, takesArgs: true, run: (*exchange).help},
		{name: "start", urgent: true, takesArgs: true, run: (*exchange).help},
		{name: "approve", urgent: true, takesArgs: true, run: func(x *exchange, _ context.Context, args []string) (string, error) { return x.answer(args) }},
		{name: "deny", urgent: true, takesArgs: true, run: func(x *exchange, _ context.Context, args []string) (string, error) {
			return x.answer(append(args, "no"))
		}},
	}
}

// findCommand is nil for any other text, such as one that starts with a path.
func findCommand(text string) (found *command, args []string) {
	const longest = 512
	if !strings.HasPrefix(text, "/") || len(text) > longest {
		return nil, nil
	}
	words, all := strings.Fields(text), commands()
	if i := slices.IndexFunc(all, func(c command) bool { return strings.EqualFold(words[0][1:], c.name) }); i >= 0 {
		return &all[i], words[1:]
	}
	return nil, nil
}

func menu() *reefv1.ChatCommands {
	menu := &reefv1.ChatCommands{}
	for _, c := range commands() {
		if c.summary != "" {
			menu.Commands = append(menu.Commands, &reefv1.ChatCommand{Name: c.name, Summary: c.summary})
		}
	}
	return menu
}

const chatStates journal.Facts[chatState] = "chat"

// chatState is what the commands have changed in a chat.
type chatState struct {
	// Restarts counts the uses of /new.
	Restarts int    `json:",omitempty"`
	Model    string `json:",omitempty"`
}

// conversation is the chat's. In a group each guest has their own, since the members' holds what their tools returned.
func (x *exchange) conversation(state chatState) string {
	name := x.To.String()
	if x.sharesAsGuest() {
		name += " " + x.From.Sender
	}
	if state.Restarts > 0 {
		name += fmt.Sprint("#", state.Restarts+1)
	}
	return name
}

func (x *exchange) chatState() (state chatState, err error) {
	err = x.hub.Journal.View(func(tx *journal.Tx) (err error) {
		state, _, err = chatStates.Get(tx, x.To.String())
		return err
	})
	return state, err
}

func (x *exchange) changeChat(change func(*chatState)) error {
	state, err := x.chatState()
	if err != nil {
		return err
	}
	change(&state)
	x.change = func(tx *journal.Tx) error { return chatStates.Put(tx, x.To.String(), state, journal.Forever) }
	return nil
}

// sharesAsGuest reports whether a guest is writing in a group.
func (x *exchange) sharesAsGuest() bool { return x.To.Group && x.role == policy.Guest }

// typed is a command as it is typed in this chat.
func (x *exchange) typed(command string) string {
	line, _ := x.hub.Outbox.Line(x.To.Channel) // Without one, nobody reads it.
	return line.Terms.Command(command)
}

func (x *exchange) help(context.Context, []string) (string, error) {
	lines := []string{"Write to me, or send a file or a voice note. These are the commands:\n"}
	for _, c := range menu().GetCommands() {
		lines = append(lines, x.typed(c.GetName())+" – "+c.GetSummary())
	}
	return strings.Join(lines, "\n"), nil
}

func (x *exchange) startAnew(context.Context, []string) (string, error) {
	if x.sharesAsGuest() {
		return "In a group, a guest can't do that.", nil
	}
	return "Started a new conversation.", x.changeChat(func(s *chatState) { s.Restarts++ })
}

// stopTurns lets the owner stop anyone's turns, and others their own. It spares what came after it.
func (x *exchange) stopTurns(context.Context, []string) (string, error) {
	x.hub.mu.Lock()
	defer x.hub.mu.Unlock()
	var stopped []int64
	for _, lane := range x.lanesMeant() {
		stopped = append(stopped, x.hub.stop(lane, ErrStopped, func(t *task) bool {
			return t.Task < x.Task && (x.role == policy.Owner || t.From.Sender == x.From.Sender)
		})...)
	}
	x.change = func(tx *journal.Tx) error { return finishStopped(tx, stopped) }
	switch n := len(stopped); n {
	case 0:
		return "There is nothing to stop.", nil
	case 1:
		return "Stopped.", nil
	default:
		return fmt.Sprintf("Stopped, and dropped %d more that waited.", n-1), nil
	}
}

func (x *exchange) placeName() string {
	if x.To.Thread != "" {
		return "thread"
	}
	return "chat"
}

// opensThread says that the message is answered in a thread of its own, which so has no past.
func (x *exchange) opensThread() bool { return x.To.Thread == x.Message.GetId() && x.To.Group }

// lanesMeant is the message's own or, if it opens a thread, those of all the chat's threads. The mutex is held.
func (x *exchange) lanesMeant() []string {
	if !x.opensThread() {
		return []string{x.To.String()}
	}
	prefix := strings.TrimSuffix(x.To.String(), x.To.Thread)
	return slices.DeleteFunc(slices.Collect(maps.Keys(x.hub.queues)), func(lane string) bool { return !strings.HasPrefix(lane, prefix) })
}

func (x *exchange) model(ctx context.Context) (string, error) {
	state, err := x.chatState()
	if err != nil {
		return "", err
	}
	route, err := x.dispatcher.Agent.Router.Resolve(ctx)
	if err != nil {
		return "", err
	}
	return cmp.Or(state.Model, route.Model), nil
}

// chooseModel is the owner's, since a model without a price would escape the spending limits.
func (x *exchange) chooseModel(ctx context.Context, args []string) (string, error) {
	switch {
	case len(args) == 0:
		model, err := x.model(ctx)
		return "The model is " + markup.Escape(model) + ". The owner can switch it for this chat with `" + x.typed("model NAME") + "`, and back with `" + x.typed("model default") + "`.", err
	case x.role != policy.Owner:
		return "Only the owner can switch the model.", nil
	case args[0] == "default":
		return "This chat uses the usual model again.", x.changeChat(func(s *chatState) { s.Model = "" })
	}
	router := x.dispatcher.Agent.Router
	route, err := router.Route(ctx, routing.Choice{Model: args[0]})
	if err != nil {
		return "", err
	}
	reply := "This " + x.placeName() + " now uses " + markup.Escape(args[0]) + "."
	if models, _ := router.Models(ctx, route); len(models) > 0 && !slices.ContainsFunc(models, func(m *reefv1.Model) bool { return m.Is(args[0]) }) {
		reply += " The provider doesn't list it; if it fails, `" + x.typed("model default") + "` goes back."
	}
	return reply, x.changeChat(func(s *chatState) { s.Model = args[0] })
}

var roleNames = [...]string{policy.Guest: "a guest", policy.Member: "a member", policy.Owner: "the owner"}

func (x *exchange) showStatus(ctx context.Context, _ []string) (string, error) {
	open, asked := x.hub.runningIn(x.To)
	doing := "Nothing is running here."
	if asked.id != "" {
		doing = "Waiting for the owner's approval."
	} else if open > 0 {
		doing = "Working on an answer."
	}
	if open > 1 {
		doing += fmt.Sprintf(" Messages waiting: %d.", open-1)
	}
	lines := []string{doing, "You are " + roleNames[x.role] + "."}
	if x.role == policy.Guest {
		return strings.Join(lines, "\n"), nil
	}
	if x.dispatcher.Agent.Gate.Stop.State().Engaged() {
		lines = append(lines, "The emergency stop is on.")
	}
	model, err := x.model(ctx)
	if err != nil {
		model = x.dispatcher.mask(err.Error())
	}
	return strings.Join(append(lines, "Model: "+ownWords(model), "Autonomy: "+markup.Escape(x.config.Autonomy.Level)), "\n"), nil
}

func (x *exchange) showCost(context.Context, []string) (reply string, err error) {
	state, err := x.chatState()
	if err != nil {
		return "", err
	}
	g := x.dispatcher.Agent.Gate
	err = g.Ledger.View(func(tx *journal.Tx) error {
		here, err := tx.SpentIn(g.Account(x.conversation(state)))
		reply = fmt.Sprintf("This conversation: $%.4f, in %d calls with %d tokens in and %d out.", here.Cost.Dollars(), here.Calls, here.Input, here.Output)
		if here.Unpriced > 0 {
			reply += fmt.Sprintf(" The price of %d of them isn't known.", here.Unpriced)
		}
		if err != nil || x.who.Role != policy.Owner {
			return err
		}
		limits, err := g.Limits(tx)
		for _, limit := range limits {
			reply += fmt.Sprintf("\nIn all: $%.2f of $%.2f a %s.", limit.Spent.Dollars(), limit.Cap.Dollars(), limit.Period)
		}
		return err
	})
	return reply, err
}

func (x *exchange) compact(ctx context.Context, _ []string) (string, error) {
	return x.ask(ctx, agent.Input{Compact: true})
}
