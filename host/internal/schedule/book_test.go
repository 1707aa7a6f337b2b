package schedule

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/host/internal/chat"
	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

const people = "owner = ['talk:1']\n[channels_config.talk]\nallowed_users = ['1', '2', '3']\n"

// home counts how often the gate is asked.
type home struct {
	*testing.T
	config  *config.Config
	journal *journal.Journal
	cleared int
	refusal error
}

func newHome(t *testing.T, settings string) *home {
	at := config.Location{Home: t.TempDir()}
	if err := os.WriteFile(at.File(), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	catalog := registry.Discover([]registry.Source{{Dir: testkit.Value(filepath.Abs("testdata")), Bundled: true}}, "")
	h := &home{T: t, config: testkit.Value(config.Load(at, catalog, nil, &redact.Secrets{})), journal: journal.New(filepath.Join(at.Home, "journal.db"))}
	t.Cleanup(func() { _ = h.journal.Close() })
	return h
}

// as is the book of a sender in a chat. Without a sender it is the terminal's, and a chat other than theirs is a group.
func (h *home) as(sender, in string) *Book {
	var from chat.Origin
	if sender != "" {
		from = chat.Origin{Place: chat.Place{Channel: "talk", Chat: in, Group: in != sender}, Sender: sender}
	}
	return &Book{Config: h.config, Journal: h.journal, Who: testkit.Value(from.Who(h.config)), From: from, Least: time.Minute, Clear: func(*Job) error {
		h.cleared++
		return h.refusal
	}}
}

func (h *home) refused(_ any, err error) func(string) {
	return func(want string) {
		h.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			h.Errorf("got %v, want %q", err, want)
		}
	}
}

func daily(prompt string) *reefv1.Job {
	return &reefv1.Job{Prompt: prompt, Schedule: &reefv1.Schedule{Expr: "0 9 * * *"}}
}

func change(id string, patch *reefv1.Job) *reefv1.JobChange {
	return &reefv1.JobChange{Id: id, Patch: patch}
}

func TestBadJobsAreRefused(t *testing.T) {
	h := newHome(t, people)
	owner := h.as("", "")
	for want, when := range map[string]*reefv1.Schedule{
		"has no schedule":        nil,
		"needs just one":         {Tz: "UTC"},
		"needs just one of":      {Expr: "0 9 * * *", Delay: "1h"},
		"unknown time zone":      {Expr: "0 9 * * *", Tz: "Mars/Olympus"},
		"is no cron expression":  {Expr: "61 9 * * *"},
		"no cron expression; gi": {Expr: "daily at nine"},
		"never be due":           {Expr: "0 9 30 2 *"},
		"will never be due":      {Expr: "0 0 9 * * * 2020"},
		"is in the past":         {At: "2020-01-01 09:00"},
		"is no time":             {At: "tomorrow"},
		"is no length of time":   {Delay: "-5m"},
		"no length of time; wri": {Every: "0s"},
		"59s apart":              {Every: "59s"},
		"10s apart":              {Expr: "0,10 0 9 * * *"},
	} {
		h.refused(owner.Add(&reefv1.Job{Prompt: "x", Schedule: when}))(want)
	}
	for want, spec := range map[string]*reefv1.Job{
		"nothing to do":    {Message: " "},
		"does one thing":   {Message: "a", Command: "b"},
		"32 KiB":           {Prompt: strings.Repeat("x", maxText+1)},
		"has a model":      {Command: "ls", Model: "m"},
		"must be isolated": {Prompt: "x", SessionTarget: "other"},
		"would do nothing": {Message: "x", Delivery: &reefv1.Delivery{Mode: "none"}},
		"needs a channel":  {Message: "x", Delivery: &reefv1.Delivery{To: "5"}},
		"is not set up":    {Message: "x", Delivery: &reefv1.Delivery{Channel: "smoke", To: "5"}},
		"its maker's chat": {Prompt: "x", SessionTarget: "main", Delivery: &reefv1.Delivery{Channel: "talk", To: "2"}},
	} {
		spec.Schedule = &reefv1.Schedule{Delay: "1h"}
		h.refused(owner.Add(spec))(want)
	}
	if jobs := testkit.Value(owner.List()).GetJobs(); len(jobs) > 0 || h.cleared > 0 {
		t.Errorf("%d reached the gate, and these were stored: %v", h.cleared, jobs)
	}
	h = newHome(t, "[cron]\nenabled = false")
	h.refused(h.as("", "").Add(daily("x")))("host config set cron.enabled true")
}

func TestTimesAreInTheUsersZone(t *testing.T) {
	owner := newHome(t, "user_timezone = 'Asia/Tokyo'").as("", "")
	job := testkit.Value(owner.Add(&reefv1.Job{Message: "x", Schedule: &reefv1.Schedule{At: "2090-03-01 09:00"}}))
	if job.GetNextRun() != "2090-03-01T09:00:00+09:00" || !strings.Contains(job.GetWhen(), "Asia/Tokyo") || !job.GetDeleteAfterRun() {
		t.Errorf("got %v", job)
	}
	if warnings := strings.Join(job.GetWarnings(), " "); !strings.Contains(warnings, "`host service install`") || !strings.Contains(warnings, "`host onboard --channels-only`") {
		t.Errorf("with no daemon and no chat, the warnings are %q", warnings)
	}
	testkit.Value(owner.Update(change(job.GetId(), daily("y"))))
	job = testkit.Value(owner.Update(change(job.GetId(), &reefv1.Job{Schedule: &reefv1.Schedule{Tz: "Asia/Kolkata"}})))
	if !strings.HasSuffix(job.GetNextRun(), "T09:00:00+05:30") || job.GetDeleteAfterRun() || job.GetJobType() != "agent" {
		t.Errorf("got %v", job)
	}
}

func TestPeopleSeeTheirOwnJobs(t *testing.T) {
	h := newHome(t, people)
	ids := map[string]string{}
	for name, book := range map[string]*Book{"a": h.as("", ""), "b": h.as("1", "1"), "c": h.as("1", "-9"), "d": h.as("2", "2"), "e": h.as("2", "-9")} {
		ids[name] = testkit.Value(book.Add(daily(name))).GetId()
	}
	for book, visible := range map[*Book]string{
		h.as("", ""): "abcde", h.as("1", "1"): "abcde", h.as("1", "-9"): "c", h.as("2", "2"): "de", h.as("2", "-9"): "e", h.as("2", "-8"): "", h.as("3", "3"): "",
	} {
		if jobs := testkit.Value(book.List()).GetJobs(); len(jobs) != len(visible) {
			t.Errorf("%v sees %v", book.From, jobs)
		}
		for name, id := range ids {
			if strings.Contains(visible, name) {
				testkit.Value(book.Runs(&reefv1.JobQuery{Id: id}))
				continue
			}
			h.refused(book.Update(change(id, &reefv1.Job{Name: "mine"})))("no job has the id")
			h.refused(book.Run(t.Context(), id, 0))("no job has the id")
			h.refused(book.Runs(&reefv1.JobQuery{Id: id}))("no job has the id")
			h.refused(nil, book.Remove(id))("no job has the id")
		}
	}
	h.refused(h.as("2", "2").Runs(&reefv1.JobQuery{Id: Heartbeat}))("no job has the id")
}

func TestRightsAreNeitherLentNorBorrowed(t *testing.T) {
	h := newHome(t, people)
	owner, member := h.as("1", "1"), h.as("2", "2")
	id := testkit.Value(member.Add(daily("x"))).GetId()
	h.refused(owner.Update(change(id, &reefv1.Job{Command: "ls"})))("only they can change what it does")
	h.refused(owner.Update(change(id, &reefv1.Job{Delivery: &reefv1.Delivery{To: "3"}})))("only they can change")
	if job := testkit.Value(owner.Update(change(id, &reefv1.Job{Name: "theirs", Schedule: &reefv1.Schedule{Every: "1d"}}))); job.GetMaker() != "talk:2" || job.GetDelivery().GetTo() != "2" {
		t.Errorf("got %v", job)
	}
	h.refused(member.Update(change(id, &reefv1.Job{Delivery: &reefv1.Delivery{To: "1"}})))("only the owner")
	testkit.Value(member.Update(change(id, &reefv1.Job{Delivery: &reefv1.Delivery{Mode: "announce", Channel: "talk", To: "2"}})))

	member.From = chat.Origin{} // It would stand for the owner.
	h.refused(member.Add(daily("x")))("no sender")
}

func TestWhatPassesTheGate(t *testing.T) {
	h := newHome(t, people)
	owner := h.as("1", "1")
	id := testkit.Value(owner.Add(daily("x"))).GetId()
	h.refusal = errors.New("the owner said no")
	h.refused(owner.Add(daily("y")))("said no")
	testkit.Value(owner.Update(change(id, &reefv1.Job{Name: "renamed", Enabled: new(false)})))
	for _, patch := range []*reefv1.Job{
		{Enabled: new(true)}, {Prompt: "y"}, {Model: "m"}, {Schedule: &reefv1.Schedule{Every: "1m"}}, {Delivery: &reefv1.Delivery{To: "2"}},
	} {
		h.refused(owner.Update(change(id, patch)))("said no")
	}

	owner.Clear = func(*Job) error {
		h.refusal = nil
		testkit.Value(h.as("", "").Update(change(id, &reefv1.Job{Command: "ls"})))
		return nil
	}
	h.refused(owner.Update(change(id, &reefv1.Job{Enabled: new(true)})))("was changed meanwhile")
	if jobs := testkit.Value(owner.List()).GetJobs(); len(jobs) != 1 || jobs[0].GetEnabled() || jobs[0].GetCommand() != "ls" {
		t.Errorf("got %v", jobs)
	}
}

func TestMembersJobsAreBounded(t *testing.T) {
	h := newHome(t, people)
	for range maxMembersJobs {
		testkit.Value(h.as("2", "2").Add(daily("x")))
	}
	h.refused(h.as("2", "-9").Add(daily("x")))("which is the most")
	testkit.Value(h.as("3", "3").Add(daily("x")))
}
