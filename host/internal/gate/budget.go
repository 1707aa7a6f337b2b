package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/routing"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/pause"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
)

const (
	// holds are the reservations of calls that are running. Each is in the day's spend already.
	holds journal.Facts[hold] = "hold"
	// holdLife is how long a call may be waited for. The reservation of one that never settles stays spent.
	holdLife = 2 * time.Minute

	// shortestReply is the fewest output tokens worth making a call for.
	shortestReply = 256
	// framingTokens covers what a service adds around a request, such as its instructions for tool use.
	framingTokens = 1024
	// modelTool stands for a model call in the audit log.
	modelTool = "(model)"
)

type hold struct {
	Amount journal.Micros
	Pid    int
}

// Limit is a cap on spend, and how much of it is used.
type Limit struct {
	// Key is the config key that sets it, and Period is "day" or "month".
	Key, Period string
	Cap, Spent  journal.Micros
}

func (l Limit) left() journal.Micros { return l.Cap - l.Spent }

// Today names the day that spend is counted to now.
func (g *Gate) Today() string { return time.Now().In(g.Config.Zone).Format(time.DateOnly) }

// Account is a conversation's name in the ledger.
func (g *Gate) Account(conversation string) string { return g.Config.Qualify(conversation) }

// Limits lists the caps in force. tx is the ledger's.
func (g *Gate) Limits(tx *journal.Tx) ([]Limit, error) {
	today, month, err := tx.Spent(g.Today())
	limits := []Limit{{"autonomy.max_cost_per_day_cents", "day", micros(float64(g.Config.Autonomy.MaxCostPerDayCents) * 1e4), today}}
	if cost := g.Config.Cost; cost.Enabled {
		limits = append(limits,
			Limit{"cost.daily_limit_usd", "day", micros(cost.DailyLimitUSD * 1e6), today},
			Limit{"cost.monthly_limit_usd", "month", micros(cost.MonthlyLimitUSD * 1e6), month})
	}
	return limits, err
}

// micros rounds up, and stays far enough from overflow to be summed.
func micros(amount float64) journal.Micros {
	return journal.Micros(math.Ceil(min(amount, 1e15) - 1e-6))
}

// Charge is a model call that has passed the gate. Settle it when the call ends.
type Charge struct {
	// Request is what the emergency stop sees of the call.
	Request policy.Request

	gate   *Gate
	caller *Caller
	price  *routing.Price
	entry  journal.Spend
	hold   string
	// reserved is in the journal already. The rest is how things stood before that.
	reserved, heldByOthers journal.Micros
	limits                 []Limit
	// limit is the one with the least left.
	limit Limit
}

// ClearModel lets a model call through, or refuses it. For a model with a price, it reserves the most that
// the call can cost at that price and sets req.MaxOutputTokens to match, so concurrent turns and crashes can't overspend.
func (g *Gate) ClearModel(ctx context.Context, c *Caller, route *routing.Route, req *reefv1.ChatRequest) (*Charge, error) {
	charge := &Charge{gate: g, caller: c, price: route.Price, entry: journal.Spend{Day: g.Today(), Model: route.String(), Conversation: g.Account(c.Conversation)}}
	charge.Request = policy.Request{Tool: modelTool, Stop: g.Stop.State()}
	if !route.OnThisMachine() {
		charge.Request.Effect, charge.Request.URLs = manifest.Sends, []string{route.URL()}
	}
	if stopped := policy.Stopped(&charge.Request); stopped != nil {
		return nil, g.refuse(c, modelTool, route.String(), *stopped)
	}
	decision := policy.Decision{Verdict: policy.Allow, Rule: "cost", Reason: "the model is free"}
	if route.Price == nil || !route.Price.Free() {
		var err error
		if decision, err = charge.reserve(ctx, req); err != nil {
			return nil, err
		}
	}
	if decision.Verdict == policy.Deny {
		return nil, g.refuse(c, modelTool, route.String(), decision)
	}
	g.audit(c, modelTool, route.String(), decision)
	return charge, nil
}

// ClearUnpriced lets through a call to a service that may charge an unknown amount, unless it is stopped or a limit is spent.
func (g *Gate) ClearUnpriced(c *Caller, name string) error {
	if stopped := policy.Stopped(&policy.Request{Tool: name, Effect: manifest.Sends, Stop: g.Stop.State()}); stopped != nil {
		return g.refuse(c, name, "", *stopped)
	}
	decision, err := (&Charge{gate: g, caller: c}).reserve(context.Background(), nil) // With no price, it doesn't wait.
	if err != nil {
		return err
	} else if decision.Verdict == policy.Deny {
		return g.refuse(c, name, "", decision)
	}
	g.audit(c, name, "", decision)
	return nil
}

func (ch *Charge) reserve(ctx context.Context, req *reefv1.ChatRequest) (policy.Decision, error) {
	g := ch.gate
	if ch.caller.Override && !g.Config.Cost.AllowOverride {
		return denial("cost.allow_override", "--override is switched off; run `host config set cost.allow_override true`"), nil
	}
	transact := g.Ledger.Update
	if ch.price == nil { // There is nothing to reserve, but a spent budget stops this call too.
		transact = g.Ledger.View
	}
	for tries := 0; ; tries++ {
		var cleared, wait bool
		if err := transact(func(tx *journal.Tx) (err error) {
			cleared, wait, err = ch.tryReserve(tx, req)
			return err
		}); err != nil {
			return policy.Decision{}, err
		}
		switch {
		case cleared && ch.caller.Override:
			return policy.Decision{Verdict: policy.Allow, Rule: "cost.allow_override", Reason: "the owner passed --override"}, nil
		case cleared:
			return policy.Decision{Verdict: policy.Allow, Rule: ch.limit.Key, Reason: "it is within the limit"}, nil
		case !wait:
			return denial(ch.limit.Key, ch.exhausted()), nil
		case tries == int(time.Second/pollInterval):
			ch.caller.Emit(Notice("Waiting for other calls to end, which have reserved what is left of %s.", ch.limit.Key))
		}
		if err := pause.For(ctx, pollInterval); err != nil {
			return policy.Decision{}, err
		}
	}
}

// tryReserve says wait if the money is only held by other calls, which will give most of it back.
func (ch *Charge) tryReserve(tx *journal.Tx, req *reefv1.ChatRequest) (cleared, wait bool, err error) {
	if ch.limits, err = ch.gate.Limits(tx); err != nil {
		return false, false, err
	}
	ch.limit = slices.MinFunc(ch.limits, func(a, b Limit) int { return cmp.Compare(a.left(), b.left()) })
	if ch.price == nil {
		return ch.limit.left() > 0 || ch.caller.Override, false, nil
	}
	running, err := holds.List(tx, "")
	if err != nil {
		return false, false, err
	}
	ch.heldByOthers = 0
	for _, other := range running {
		if system.Alive(other.Value.Pid) { // A dead process gives nothing back.
			ch.heldByOthers += other.Value.Amount
		}
	}
	// No tokenizer makes more than one token of a byte.
	input := float64(TextSize(req)+framingTokens) * ch.price.DearestInput()
	output := float64(ch.gate.Config.Agent.MaxOutputTokens)
	if left := float64(ch.limit.left()); !ch.caller.Override && input+output*ch.price.Output > left {
		if ch.heldByOthers > 0 {
			return false, true, nil
		}
		affordable := math.Floor((left - input) / ch.price.Output)
		if input > left || affordable < min(output, shortestReply) {
			return false, false, nil
		}
		output = affordable
	}
	req.MaxOutputTokens = uint32(output)
	ch.hold, ch.reserved = rand.Text(), micros(input+output*ch.price.Output)
	entry := ch.entry
	entry.Cost = ch.reserved
	return true, false, errors.Join(tx.AddSpend(entry), holds.Put(tx, ch.hold, hold{ch.reserved, os.Getpid()}, time.Now().Add(holdLife)))
}

// ImageBytes is what an image counts as: services scale one down until it is a few thousand tokens.
const ImageBytes = 5000

// TextSize is a request's size, with each image as ImageBytes.
func TextSize(req *reefv1.ChatRequest) int {
	size := proto.Size(req)
	for _, message := range req.GetMessages() {
		size += ImageAllowance(message)
	}
	return size
}

// ImageAllowance is what to add to a message's size to have each image count as ImageBytes.
func ImageAllowance(message *reefv1.Message) (bytes int) {
	for _, image := range message.GetImages() {
		bytes += ImageBytes - len(image.GetData())
	}
	return bytes
}

func (ch *Charge) exhausted() string {
	fix := fmt.Sprintf("raise %s", ch.limit.Key)
	if ch.gate.Config.Cost.AllowOverride {
		fix += ", or pass --override"
	}
	return fmt.Sprintf("this call could pass the limit of $%.2f a %s, of which $%.2f is spent; %s, and say \"continue\"",
		ch.limit.Cap.Dollars(), ch.limit.Period, ch.limit.Spent.Dollars(), fix)
}

// Settle replaces the reservation with what the call used, which is nil if the service did no work.
func (ch *Charge) Settle(usage *reefv1.Usage) {
	entry := ch.entry
	if usage != nil {
		entry.Calls = 1
		entry.Input, entry.Cached, entry.Output = int64(usage.GetInputTokens()), int64(usage.GetCachedInputTokens()), int64(usage.GetOutputTokens())
		if cost, known := ch.price.Of(usage); known {
			entry.Cost = micros(cost)
		} else {
			entry.Unpriced = 1
		}
	}
	ch.warn(entry.Cost)
	if usage != nil || ch.hold != "" {
		entry.Cost -= ch.reserved
		ch.gate.Ledger.Later(func(tx *journal.Tx) error {
			if ch.hold == "" {
				return tx.AddSpend(entry)
			}
			return errors.Join(tx.AddSpend(entry), holds.Delete(tx, ch.hold))
		})
	}
	if entry.Unpriced > 0 {
		ch.tellDaily("unpriced "+entry.Model, "The price of %s isn't known, so the spending limits can't count it. Set `input` and `output` under [cost.prices.%q].", entry.Model, entry.Model)
	}
}

// warn tells the person of each limit of which warn_at_percent is spent.
func (ch *Charge) warn(cost journal.Micros) {
	for _, limit := range ch.limits {
		spent := limit.Spent - ch.heldByOthers + cost
		if limit.Cap > 0 && spent*100 >= limit.Cap*journal.Micros(ch.gate.Config.Cost.WarnAtPercent) {
			ch.tellDaily(limit.Key, "$%.2f of the $%.2f a %s that %s allows is spent.", spent.Dollars(), limit.Cap.Dollars(), limit.Period, limit.Key)
		}
	}
}

func (ch *Charge) tellDaily(name, format string, args ...any) {
	// If the journal has failed, saying it again is the safe side.
	if first, err := ch.gate.Journal.FirstTime(name+" "+ch.entry.Day, time.Now().Add(48*time.Hour)); first || err != nil {
		ch.caller.Emit(Notice(format, args...))
	}
}
