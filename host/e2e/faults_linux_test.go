package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

// process is known by its start as well, since the ids come round again while other tests run.
type process struct{ pid, started, command string }

func processAt(pid string) process {
	const startTime = 19 // Of the fields after the name.
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	name, fields, _ := strings.Cut(string(stat), ") ")
	if fields := strings.Fields(fields); len(fields) > startTime {
		return process{pid, fields[startTime], name}
	}
	return process{pid: pid}
}

func (p process) alive() bool { return alive(p.pid) && processAt(p.pid).started == p.started }

func (d *daemon) family() (all []process) {
	for _, pid := range descendants(strconv.Itoa(d.cmd.Process.Pid)) {
		all = append(all, processAt(pid))
	}
	return all
}

// Each message has the model read a file and then append its number to another. FAULT_SEED and FAULT_ROUNDS make other runs.
func TestRandomKillsLoseNothingAndRepeatNoSideEffect(t *testing.T) {
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("FAULT_SEED"), "1"), 10, 64)
	rounds, _ := strconv.Atoi(cmp.Or(os.Getenv("FAULT_ROUNDS"), "4"))
	random := rand.New(rand.NewPCG(seed, 0))
	victims := []string{"host", "host", "telegram", "openai", "sqlite", "files", "shell"}

	c := newChatFixture(t, "autonomy.level = 'full'\nautonomy.max_actions_per_hour = 100000\nreliability.provider_retries = 10\nreliability.provider_backoff_ms = 50",
		"allowed_users = ['*']")
	const chats = 25
	var owners []string
	for chat := range chats {
		owners = append(owners, fmt.Sprintf("'telegram:%d'", 200+chat))
	}
	c.host("config", "set", "owner", "["+strings.Join(owners, ",")+"]")
	c.model.Respond(func(r modelserver.Request) modelserver.Reply {
		time.Sleep(10 * time.Millisecond)
		switch last, before := r.Messages[len(r.Messages)-1], r.Messages[len(r.Messages)-2]; {
		case last.Role == "user":
			return calls("file_read", "path", "SOUL.md")
		case before.ToolCalls[0].Name == "file_read":
			return calls("shell", "command", "echo "+said(r)+" >> effects")
		case strings.Contains(last.Content, "succeeded"):
			return says("did " + said(r))
		}
		return says("unsure of " + said(r))
	})

	d, sent, senderKills := c.daemon(), 0, 0
	var family []process
	for range rounds {
		for _, i := range random.Perm(len(victims)) {
			for range 3 {
				c.telegram.Say(int64(200+sent%chats), strconv.Itoa(sent))
				sent++
			}
			victim := victims[i]
			for victim != "host" && d.plugins()[victim] == "" { // A plugin starts only when it is needed.
				c.telegram.Say(int64(200+sent%chats), strconv.Itoa(sent))
				sent++
				time.Sleep(100 * time.Millisecond)
			}
			time.Sleep(time.Duration(random.IntN(120)) * time.Millisecond)
			family = append(family, d.family()...)
			if victim == "host" || victim == "telegram" {
				senderKills++
			}
			if victim == "host" {
				d.kill()
				d = c.daemon()
			} else if pid, err := strconv.Atoi(d.plugins()[victim]); err == nil {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
	c.settles()
	family = append(family, d.family()...)
	d.stop()

	written, err := os.ReadFile(filepath.Join(c.workspace, "effects"))
	c.must(err)
	effects, replies := tally(strings.Fields(string(written))), tally(c.shown(0))
	var repeats, unsure int
	for n := range sent {
		id := strconv.Itoa(n)
		did, doubted := replies["did "+id], replies["unsure of "+id]
		if did+doubted == 0 || did > 0 && doubted > 0 || effects[id] > 1 || did > 0 && effects[id] == 0 {
			t.Errorf("message %s had %d effects, and was answered %d times as done and %d as unsure", id, effects[id], did, doubted)
		}
		repeats, unsure = repeats+max(did+doubted-1, 0), unsure+min(doubted, 1)
	}
	// Only a kill between Telegram taking a reply and the journal noting it repeats one.
	if repeats > senderKills {
		t.Errorf("%d replies came twice, after %d kills: %q", repeats, senderKills, slices.Sorted(maps.Keys(replies)))
	}
	if !testkit.Eventually(func() bool { return !slices.ContainsFunc(family, process.alive) }) {
		t.Errorf("still running: %v", slices.DeleteFunc(family, func(p process) bool { return !p.alive() }))
	}
	t.Logf("seed %d: %d kills, %d messages, %d with an effect of unknown outcome, %d replies repeated", seed, rounds*len(victims), sent, unsure, repeats)
}
