package imessage

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPollsAreAsFarApartAsTheSettingSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seconds, want := range map[float64]time.Duration{1: time.Second, 0.25: 250 * time.Millisecond} {
			a, began := new(app), time.Now()
			a.PollSec = seconds
			if err := a.pause(t.Context()); err != nil || time.Since(began) != want {
				t.Errorf("poll_sec = %v waits for %v: %v", seconds, time.Since(began), err)
			}
		}
	})
}
