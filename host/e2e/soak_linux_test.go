package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
)

const (
	// A soak is measured at the end of each lap, with the daemon at rest.
	// Plugins are killed only in the early laps, so that they too grow old.
	laps, warmUpLaps, killingLaps = 20, 3, 8
	// longEnough is how many messages it takes to fill heaps and caches, and to need every plugin in every lap.
	longEnough = 20_000
	soakToken  = "a-token-for-the-soak"
	firstChat  = 1000
)

// soak is a daemon under load.
type soak struct {
	*chatFixture
	*soakScript
	daemon *daemon
	random *rand.Rand
	// killable lists the plugins that are yet to be killed in this round.
	killable                []string
	mischiefs, kills, edits int
}

// `make soak` sets the size.
func TestSoak(t *testing.T) {
	number := func(name, otherwise string) int {
		n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
		if err != nil || n < 1 {
			t.Fatalf("%s must be a number above 0", name)
		}
		return n
	}
	messages, conversations, seed := number("SOAK_MESSAGES", "120"), number("SOAK_CONVERSATIONS", "10"), number("SOAK_SEED", "1")
	s := startSoak(t, messages, conversations, uint64(seed))

	var readings []reading
	t.Log(readingHeads)
	for lap := range laps {
		began, from, to := time.Now(), lap*messages/laps, (lap+1)*messages/laps
		s.runLap(from, to, lap < killingLaps)
		readings = append(readings, s.daemon.measure(to, time.Since(began)))
		t.Log(readings[lap].row(readings[max(lap, 1)-1], to-from))
	}
	dumps := s.daemon.goroutineDumps()
	s.daemon.stop()

	written, err := os.ReadFile(filepath.Join(s.workspace, "effects"))
	s.must(err)
	repeats, faults := audit(s.messages, s.replies, tally(strings.Fields(string(written))))
	if messages >= longEnough {
		faults = append(growth(readings), faults...)
	}
	faults = append(crowds(dumps), faults...)
	for _, fault := range faults[:min(len(faults), 20)] {
		t.Error(fault)
	}
	t.Log(gaugeTable(readings))
	for notice, times := range s.notices {
		if t.Logf("%d times: %s", times, notice); strings.Contains(notice, "crashed") {
			t.Error("a kill cost a turn its memories")
		}
	}
	t.Logf("seed %d: %d messages in %d conversations, %d side effects, %d provider errors, %d turns timed out, %d kills, %d edits, %d replies repeated",
		seed, messages, conversations, strings.Count(string(written), "\n"), s.mishaps, tally(slices.Concat(s.replies...))[timedOut], s.kills, s.edits, repeats)
}

func startSoak(t *testing.T, messages, conversations int, seed uint64) *soak {
	random := rand.New(rand.NewPCG(seed, 0))
	s := &soak{chatFixture: newChatFixture(t, "", ""), soakScript: newSoakScript(random, messages, conversations), random: random}
	s.model.Respond(s.respond(s.model))
	s.telegram.Hook("sendMessage", func(call telegramtest.Call) *telegramtest.Fault {
		s.hear(int(call.Int("chat_id"))-firstChat, call.Params["text"])
		return nil
	})
	s.reconfigure()

	// At Telegram's real pace of 30 messages a second the daemon would mostly wait, so a copy of Reef does without it.
	installed := filepath.Join(s.home, "lib")
	s.must(exec.Command("sh", "-ec", `mkdir -p "$2/plugins"; cd "$1"; cp host "$2"; cd plugins
		cp -r reef-core $(grep -l reef-core */plugin.toml | cut -d/ -f1) "$2/plugins"
		sed -i -E '/^(per_second|chat_per_minute) /d' "$2/plugins/telegram/plugin.toml"`, "sh", bin, installed).Run())
	s.daemon = s.start(filepath.Join(installed, "host"), "daemon", "--port", "0")
	s.daemon.URL = s.daemon.logs(`Running gateway (http://\S+)`)[1]
	s.daemon.logs(`Ready`)
	return s
}

// reconfigure keeps the defaults, except those that would ask for approval, hold the load back, or wait minutes for a hung model.
func (s *soak) reconfigure() {
	var everyone, owners []string
	for c := range s.replies {
		everyone = append(everyone, strconv.Itoa(firstChat+c))
		if isOwners(c) {
			owners = append(owners, fmt.Sprintf("'telegram:%d'", firstChat+c))
		}
	}
	s.configure(fmt.Sprintf(`owner = [%s]
autonomy = {level = 'full', max_actions_per_hour = 1000000}
gateway = {auth.token = '%s', webhook_rate_limit_per_minute = 0}
reliability.provider_retries = 6
provider_timeout_secs = %d
default_temperature = 0.%d`, strings.Join(owners, ","), soakToken, min(2+len(s.messages)/longEnough, 5), s.edits), "allowed_users = ["+strings.Join(everyone, ",")+"]")
}

// runLap sends its messages all at once, does its mischief while they are worked on, and waits for the daemon to come to rest.
func (s *soak) runLap(from, to int, killing bool) {
	var clients sync.WaitGroup
	requests := map[int][]int{}
	for n := from; n < to; n++ {
		if m := s.messages[n]; throughGateway(m.conversation) {
			requests[m.conversation] = append(requests[m.conversation], n)
		} else {
			s.telegram.Say(int64(firstChat+m.conversation), m.text)
		}
	}
	for _, numbers := range requests {
		clients.Go(func() {
			for _, n := range numbers {
				s.hear(s.messages[n].conversation, s.request(n))
			}
		})
	}
	const messagesPerMischief = 800
	for i, mischiefs := 0, 1+(to-from)/messagesPerMischief; i < mischiefs; i++ {
		s.awaitReplies(from + (to-from)*i/mischiefs)
		if killing {
			s.killPlugin(from, to)
		}
		if s.mischiefs++; s.mischiefs%5 == 1 {
			s.editConfig()
		}
	}
	s.awaitReplies(to)
	clients.Wait()
	s.settles()
	// A leaked connection would hide among the idle ones.
	s.telegram.CloseIdle()
	s.model.CloseIdle()
}

// request sends a message through the webhook or the OpenAI API, and gives the reply or else the whole answer.
func (s *soak) request(n int) string {
	m := &s.messages[n] // A copy would read what killPlugin writes.
	text, _ := json.Marshal(m.text)
	session, answer, field := fmt.Sprint("soak", m.conversation), "", "response"
	if n%2 == 0 {
		answer = s.daemon.webhook(soakToken, strconv.Itoa(n), fmt.Sprintf(`{"message": %s, "session": %q}`, text, session))
	} else {
		field = "choices.0.message.content"
		answer = s.daemon.askGateway("POST", "/v1/chat/completions", fmt.Sprintf(`{"messages": [{"role": "user", "content": %s}]}`, text),
			"Authorization", "Bearer "+soakToken, "X-Session-Id", session)
	}
	return cmp.Or(gjson.Get(strings.TrimPrefix(answer, "200 "), field).Str, answer)
}

// awaitReplies waits for as long as replies keep coming.
func (s *soak) awaitReplies(n int) {
	for had, last := s.answered(), time.Now(); had < n; had = s.answered() {
		if testkit.Eventually(func() bool { return s.answered() > had }) {
			last = time.Now()
		} else if time.Since(last) > 2*patience {
			_, faults := audit(s.messages[:n], s.heardSoFar(), nil)
			s.Fatalf("no reply has come for %s, after %d of %d: %q\n%s", 2*patience, had, n, faults[:min(len(faults), 5)], s.host("status"))
		}
	}
}

// killPlugin takes them in rounds, and passes over one that hasn't been needed since its last death.
func (s *soak) killPlugin(from, to int) {
	if len(s.killable) == 0 {
		s.killable = []string{"telegram", "openai", "sqlite", "files", "shell", "memory"}
		s.random.Shuffle(len(s.killable), func(i, j int) { s.killable[i], s.killable[j] = s.killable[j], s.killable[i] })
	}
	victim := s.killable[0]
	s.killable = s.killable[1:]
	if pid, err := strconv.Atoi(s.daemon.plugins()[victim]); err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil {
		s.kills++
		for n := from; n < to; n++ {
			m := &s.messages[n]
			m.mayRepeat, m.mayMisfire = m.mayRepeat || victim == "telegram", m.mayMisfire || victim == "shell"
		}
	}
}

// editConfig makes a bad edit and then a good one.
func (s *soak) editConfig() {
	s.awaitNotice("The last good config stays in force", func() {
		s.write(s.configPath(), []string{"[autonomy", "autonomy.levle = 'full'", "default_temperature = 'warm'"}[s.edits%3])
	})
	s.awaitNotice("Config loaded", s.reconfigure)
}

func (s *soak) awaitNotice(notice string, edit func()) {
	before := strings.Count(s.daemon.log(), notice)
	s.edits++
	edit()
	s.must(s.daemon.cmd.Process.Signal(syscall.SIGHUP))
	if !testkit.Eventually(func() bool { return strings.Count(s.daemon.log(), notice) > before }) {
		s.Fatalf("edit %d wasn't followed by %q", s.edits, notice)
	}
}
