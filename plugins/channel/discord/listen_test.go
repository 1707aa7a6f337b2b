package main

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/channel/discord/discordtest"
	"github.com/reef/reef/plugins/internal/failtest"
)

const (
	general    = discordtest.General
	otherGuild = "900000000000000002"
)

func TestAFirstStartReplaysNothing(t *testing.T) {
	f := newFixture(t, nil)
	dm := f.DM(ann.ID)
	f.Say(general, ann, "old")
	f.Say(dm, ann, "old")
	f.Pass(48 * time.Hour) // By the plugin's own clock, those are new.
	f.listen()
	f.expectHeard(dm)
}

func TestDowntimeIsCaughtUpInOrderAndOnce(t *testing.T) {
	f := newFixture(t, nil)
	dm := f.DM(ann.ID)
	f.listen()
	f.expectHeard(dm)
	f.restart()

	f.Pass(time.Hour)
	want, thread := map[string][]string{}, f.NewThread(general)
	for i := range 250 {
		for name, in := range map[string]string{"dm": dm, "general": general, "thread": thread} {
			want[name] = append(want[name], f.Say(in, bob, name+" "+strconv.Itoa(i)).Content)
		}
	}
	f.Say(discordtest.Hidden, bob, "hidden")
	f.Pass(72 * time.Hour)
	f.listen()
	want["general"] = append(want["general"], f.Say(general, bob, "general live").Content)

	got := map[string][]string{}
	for _, text := range f.heard(f.NewChannel(discordtest.Guild)) {
		name, _, _ := strings.Cut(text, " ")
		got[name] = append(got[name], text)
	}
	for name := range want {
		if !slices.Equal(got[name], want[name]) || len(got) != len(want) {
			t.Errorf("%s: heard %q", name, got[name])
		}
	}
	f.restart()
	f.listen()
	f.expectHeard(f.NewChannel(discordtest.Guild))
}

func TestAMessageThatWasNotStoredComesAgain(t *testing.T) {
	for name, in := range map[string]func(*fixture) string{
		"in a server":       func(*fixture) string { return general },
		"in a new chat":     func(f *fixture) string { return f.DM(bob.ID) },
		"in a known chat":   func(f *fixture) string { f.expectHeard(f.DM(bob.ID)); return f.DM(bob.ID) },
		"in a fresh thread": func(f *fixture) string { return f.NewThread(general) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.listen()
			f.Say(in(f), bob, "keep me")
			f.client.Peek()
			f.restart()
			f.listen()
			f.expectHeard(f.NewChannel(discordtest.Guild), "keep me")
		})
	}
}

func TestAFirstDirectMessageInDowntimeComesWithTheNext(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	f.restart()
	f.Say(f.DM(ann.ID), ann, "anyone there?")
	f.Pass(time.Hour)
	f.listen()
	f.expectHeard(general)
	f.expectHeard(f.DM(ann.ID), "anyone there?")
}

func TestAChatThatTheBotOpenedIsCaughtUp(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	f.Say(f.DM(bob.ID), discordtest.Bot(), "a reminder")
	f.expectHeard(general)
	f.restart()
	f.Say(f.DM(bob.ID), bob, "thanks")
	f.listen()
	f.expectHeard(general, "thanks")
}

func TestALostConnectionEndsListeningAndLosesNothing(t *testing.T) {
	for name, cut := range map[string]func(*discordtest.Server){"dropped": (*discordtest.Server).Drop, "asked": (*discordtest.Server).AskToReconnect} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.listen()
			cut(f.Server)
			f.Say(general, ann, "in the gap")
			failtest.Is(t, f.ended(), interrupted, "connection to Discord ended")
			f.listen()
			f.expectHeard(general, "in the gap")
			if n := f.Count("IDENTIFY"); n != 2 {
				t.Errorf("%d sessions; want one for each Listen", n)
			}
		})
	}
}

func TestAServersOutageIsCaughtUp(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	end := f.Outage(discordtest.Guild)
	f.Say(general, bob, "unannounced")
	f.Pass(time.Hour)
	f.expectHeard(f.DM(ann.ID))
	end()
	f.expectHeard(general, "unannounced")
}

func TestAFloodPastTheBacklogIsReadFromTheHistory(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	var want, got []string
	for i := range maxBacklog + 50 {
		want = append(want, f.Say(general, bob, strconv.Itoa(i)).Content)
	}
	f.AwaitGone()
	err := f.client.End()
	for _, m := range f.client.Unread() {
		got = append(got, m.GetText())
	}
	failtest.Is(t, err, interrupted, "faster than they could be stored")
	f.listen()
	if got = append(got, f.heard(general)...); !slices.Equal(got, want) {
		t.Errorf("heard %d of %d messages, or out of order", len(got), len(want))
	}
}

func TestTroubleWithTheHistorySkipsNothing(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	f.restart()
	f.Say(general, ann, "missed")
	f.Pass(time.Hour)
	history := "GET /channels/" + general + "/messages"
	f.Intercept(history, answer(http.StatusInternalServerError, ""))
	f.Intercept(history, answer(http.StatusTooManyRequests, `{"retry_after": 0.01}`))
	f.listen()
	failtest.Is(t, f.ended(), interrupted, "answered 500")
	f.listen()
	f.expectHeard(general, "missed")
}

func TestCatchingUpGoesBackAWeek(t *testing.T) {
	f := newFixture(t, nil)
	f.listen()
	f.restart()
	f.Say(general, ann, "stale")
	f.Pass(2 * 24 * time.Hour)
	f.Say(general, ann, "recent")
	f.Pass(6 * 24 * time.Hour)
	f.listen()
	f.expectHeard(general, "recent")
}

func TestAServersPastIsNotReplayed(t *testing.T) {
	t.Run("when the bot joins it", func(t *testing.T) {
		f := newFixture(t, nil)
		in := f.NewChannel(otherGuild)
		f.listen()
		f.restart()
		f.Say(in, bob, "before")
		f.Pass(time.Hour)
		f.Join(otherGuild)
		f.Say(in, bob, "after")
		f.listen()
		f.expectHeard(in, "after")
	})
	t.Run("when guild_id stops leaving it out", func(t *testing.T) {
		f := newFixture(t, config{"guild_id": discordtest.Guild})
		in := f.NewChannel(otherGuild)
		f.Join(otherGuild)
		f.listen()
		f.Say(in, bob, "left out")
		f.expectHeard(general)
		delete(f.config, "guild_id")
		f.restart()
		f.Pass(time.Hour)
		f.listen()
		f.expectHeard(in)
	})
	t.Run("for another bot's cursor", func(t *testing.T) {
		f := newFixture(t, nil)
		f.Say(general, bob, "old")
		f.Pass(time.Hour)
		f.client.Cursor = readCursor("", 7, 0, time.Now().Add(-time.Hour)).String()
		f.listen()
		f.expectHeard(general)
	})
}

func TestListeningSaysWhyItCant(t *testing.T) {
	t.Run("token", func(t *testing.T) {
		f := newFixture(t, config{"bot_token": "wrong"})
		failtest.Is(t, f.client.Connect(), unauthorized, "refused bot_token")
	})
	t.Run("token, at the gateway", func(t *testing.T) {
		f := newFixture(t, config{"bot_token": "wrong"})
		for _, request := range []string{"GET /gateway/bot", "GET /gateway"} {
			f.Intercept(request, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				r.Header.Set("Authorization", "Bot "+discordtest.Token)
				next.ServeHTTP(w, r)
			})
		}
		failtest.Is(t, f.client.Connect(), unauthorized, "refused bot_token")
	})
	t.Run("intent", func(t *testing.T) {
		f := newFixture(t, nil)
		f.Set(discordtest.Rules{NoIntent: true})
		failtest.Is(t, f.client.Connect(), unauthorized, "Message Content Intent")
	})
	t.Run("the day's sessions", func(t *testing.T) {
		f := newFixture(t, nil)
		f.Set(discordtest.Rules{StartsUsed: 995})
		if wait := failtest.Is(t, f.client.Connect(), rateLimited, "1000 connections"); wait != time.Hour || f.Count("IDENTIFY") > 0 {
			t.Errorf("it would wait %s, after %d sessions", wait, f.Count("IDENTIFY"))
		}
	})
}

func TestTheCursorStaysSmallAndNeverGoesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := time.Unix(1_800_000_000, 0)
		c, read := readCursor("", 1, 0, now), map[place]snowflake{}
		chats, step := rapid.IntRange(1, 2*maxDMs).Draw(t, "chats"), rapid.IntRange(1, 600).Draw(t, "seconds")
		for i := range rapid.IntRange(0, 3*maxDMs).Draw(t, "messages") {
			now = now.Add(time.Duration(step) * time.Second)
			id := snowflake(1 + i%chats)
			p := place{channel: id, direct: id%4 != 0}
			c.settle(now, 0)
			c.advance(p, lastBefore(now))
			read[p] = lastBefore(now)
		}
		c = readCursor(c.String(), 1, 0, time.Time{})
		if len(c.DMs) > maxDMs || len(c.Channels) > 61 {
			t.Fatalf("it holds %d chats and %d channels", len(c.DMs), len(c.Channels))
		}
		for p, last := range read {
			if after := c.after(p); after < last || after > lastBefore(now) {
				t.Fatalf("%+v was read to %s, and would go on from %s", p, last, after)
			}
		}
	})
}
