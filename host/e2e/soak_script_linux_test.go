package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// soakMessage is one message of a soak, and what becomes of it.
type soakMessage struct {
	conversation int
	// text starts with the message's number.
	text string
	// steps are the model's replies before its last, among them its errors.
	steps []modelserver.Reply
	// hasEffect and hangs say that a command, or a model that never ends, is among the steps.
	hasEffect, hangs bool
	// mayRepeat says that its channel was killed meanwhile, and mayMisfire that the shell was.
	mayRepeat, mayMisfire bool
}

const (
	// withEffect follows the number in a reply if the model was told that its side effect succeeded.
	withEffect = " done"
	// timedOut stands for the reply to a turn whose model hung, which isn't tried again.
	timedOut = "timed out"
)

// The others are members' chats.
func isOwners(conversation int) bool       { return conversation%2 == 0 }
func throughGateway(conversation int) bool { return conversation%10 == 0 }

// soakScript plays the model, and notes the replies.
type soakScript struct {
	messages []soakMessage

	mu sync.Mutex
	// replies holds those of each conversation, as they came. distinct counts them without the repeats.
	replies           [][]string
	distinct, mishaps int
	notices           map[string]int
}

func newSoakScript(random *rand.Rand, messages, conversations int) *soakScript {
	s := &soakScript{replies: make([][]string, conversations), notices: map[string]int{}}
	vocabulary := rand.NewZipf(random, 1.1, 3, 20_000)
	mishaps := []modelserver.Reply{
		{Text: "half a", Hang: true},
		{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "1"}},
		{Status: http.StatusInternalServerError},
		{Text: "half a", Cut: true},
	}
	for n := range messages {
		m := soakMessage{conversation: random.IntN(conversations), text: strconv.Itoa(n)}
		for range 2 + random.IntN(20) {
			m.text += " w" + strconv.FormatUint(vocabulary.Uint64(), 36)
		}
		if random.IntN(8) == 0 {
			m.steps = append(m.steps, calls("file_read", "path", "SOUL.md"))
		}
		if random.IntN(30) == 0 {
			m.steps = append(m.steps, calls("memory_store", "key", fmt.Sprint("note", n), "content", m.text))
		}
		if isOwners(m.conversation) && random.IntN(10) == 0 {
			m.steps = append(m.steps, calls("shell", "command", fmt.Sprintf("echo %d >> effects", n)))
			m.hasEffect = true
		}
		// A hang has the provider's process replaced, which like a kill would keep it from growing old.
		if mishap := mishaps[n/30%len(mishaps)]; n%30 == 7 && (!mishap.Hang || n < messages*killingLaps/laps) {
			m.steps = slices.Insert(m.steps, random.IntN(len(m.steps)+1), mishap)
			m.hangs = mishap.Hang
		}
		s.messages = append(s.messages, m)
	}
	return s
}

// respond makes each error once, and each call until the history has its result.
func (s *soakScript) respond(server *modelserver.Server) func(modelserver.Request) modelserver.Reply {
	erred := map[int]bool{}
	return func(r modelserver.Request) modelserver.Reply {
		server.Forget()
		if len(r.Tools) == 0 {
			return says("<summary>They have talked for a long time.</summary>")
		}
		number, _, _ := strings.Cut(said(r), " ")
		n, err := strconv.Atoi(number)
		if err != nil {
			return says("an unknown message: " + said(r))
		}
		results := 0
		for r.Messages[len(r.Messages)-1-2*results].Role == "tool" {
			results++
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, step := range s.messages[n].steps {
			switch isCall := len(step.Calls) > 0; {
			case isCall && results == 0:
				return step
			case isCall:
				results--
			case !erred[n]:
				erred[n] = true
				s.mishaps++
				return step
			}
		}
		if strings.Contains(r.Messages[len(r.Messages)-1].Content, "succeeded") {
			return says(number + withEffect)
		}
		return says(number)
	}
}

func (s *soakScript) hear(conversation int, reply string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case strings.ContainsAny(reply, "🔧✓✗"): // The tool line of a slow turn.
		return
	case strings.HasPrefix(reply, "ℹ"):
		s.notices[reply]++
		return
	case strings.Contains(reply, "provider custom gave no answer"):
		reply = timedOut
	}
	if !slices.Contains(s.replies[conversation], reply) || strings.Trim(reply, "0123456789 done") != "" {
		s.distinct++
	}
	s.replies[conversation] = append(s.replies[conversation], reply)
}

func (s *soakScript) answered() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.distinct
}

func (s *soakScript) heardSoFar() [][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.replies)
}

// audit holds each conversation's replies against its messages, and the side effects, if they are given, against both.
func audit(messages []soakMessage, replies [][]string, effects map[string]int) (repeats int, faults []string) {
	unread, given := slices.Clone(replies), tally(slices.Concat(replies...))
	unprovoked := 0
	for n, m := range messages {
		number, queue := strconv.Itoa(n), unread[m.conversation]
		want, most := number, len(queue)
		if given[number]+given[number+withEffect] == 0 { // These all read alike, so the count tells a repeat from the next one.
			want, most = timedOut, 1+surplus(messages[n:], queue, given, n)
		}
		if want == timedOut && !m.hangs {
			unprovoked++
		}
		copies := 0
		for copies < min(most, len(queue)) && strings.TrimSuffix(queue[copies], withEffect) == want {
			copies++
		}
		unread[m.conversation], repeats = queue[copies:], repeats+max(copies-1, 0)
		switch {
		case copies == 0:
			faults = append(faults, fmt.Sprintf("message %d wasn't answered in its turn; conversation %d goes on with %q", n, m.conversation, queue[:min(len(queue), 2)]))
		case copies > 2 || copies > 1 && !m.mayRepeat:
			faults = append(faults, fmt.Sprintf("message %d was answered %d times", n, copies))
		case effects != nil && (effects[number] > 1 || effects[number] == 0 && queue[0] == number+withEffect):
			faults = append(faults, fmt.Sprintf("message %d was answered with %q, and its side effect ran %d times", n, queue[0], effects[number]))
		case m.hasEffect && !m.mayMisfire && queue[0] == number:
			faults = append(faults, fmt.Sprintf("the command of message %d failed, though the shell wasn't killed", n))
		}
	}
	if rest := slices.Concat(unread...); len(rest) > 0 {
		faults = append(faults, fmt.Sprintf("%d replies answer nothing, such as %q", len(rest), rest[0]))
	}
	if unprovoked > 3+len(messages)/10_000 { // A busy machine can time out a few.
		faults = append(faults, fmt.Sprintf("%d turns timed out, though their model didn't hang", unprovoked))
	}
	return repeats, faults
}

// surplus is how many more time-outs a conversation's replies hold than it has messages with no other reply. The first is number n.
func surplus(messages []soakMessage, replies []string, given map[string]int, n int) int {
	count := tally(replies)[timedOut]
	for i, m := range messages {
		if m.conversation == messages[0].conversation && given[strconv.Itoa(n+i)]+given[strconv.Itoa(n+i)+withEffect] == 0 {
			count--
		}
	}
	return max(count, 0)
}

func TestSoakAuditFindsEachFault(t *testing.T) {
	messages := []soakMessage{{mayRepeat: true}, {hasEffect: true}}
	for _, row := range []struct {
		replies string
		effects int
		fault   string
	}{
		{"0,0,1 done", 1, ""},
		{"timed out,timed out,1 done", 1, ""},
		{"0,timed out,timed out", 0, "message 1 was answered 2 times"},
		{"1", 0, "message 0 wasn't answered"},
		{"1,0", 0, "message 0 wasn't answered"},
		{"0,1,1", 0, "message 1 was answered 2 times"},
		{"0,1,sorry", 0, "answer nothing"},
		{"0,1 done", 0, "ran 0 times"},
		{"0,1", 2, "ran 2 times"},
		{"0,timed out", 2, "ran 2 times"},
		{"0,1", 0, "command of message 1 failed"},
	} {
		_, faults := audit(messages, [][]string{strings.Split(row.replies, ",")}, map[string]int{"1": row.effects})
		if (row.fault == "") != (faults == nil) || !strings.Contains(fmt.Sprint(faults), row.fault) {
			t.Errorf("%+v: got %q", row, faults)
		}
	}
	for _, hangs := range []bool{true, false} {
		if _, faults := audit(slices.Repeat([]soakMessage{{hangs: hangs}}, 4), [][]string{slices.Repeat([]string{timedOut}, 4)}, nil); (faults == nil) != hangs {
			t.Errorf("with hangs %t, four time-outs give %q", hangs, faults)
		}
	}
}
