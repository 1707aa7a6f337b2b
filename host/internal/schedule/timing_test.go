package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

func TestOccurrences(t *testing.T) {
	for _, test := range []struct{ expr, zone, after, want string }{
		{"0 9 * * *", "Asia/Tokyo", "2027-01-02T12:00:00Z", "2027-01-03T09:00:00+09:00"},
		{"0 9 * * *", "Europe/Paris", "2026-10-23T12:00:00Z", "2026-10-24T09:00:00+02:00 2026-10-25T09:00:00+01:00 2026-10-26T09:00:00+01:00"},
		{"0 9 * * *", "Europe/Paris", "2027-03-26T12:00:00Z", "2027-03-27T09:00:00+01:00 2027-03-28T09:00:00+02:00"},
		{"30 2 * * *", "Europe/Paris", "2026-10-24T12:00:00Z", "2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00"},
		{"30 2 * * *", "Europe/Paris", "2026-10-25T01:10:00Z", "2026-10-26T02:30:00+01:00"},
		{"30 2 * * *", "Europe/Paris", "2027-03-27T12:00:00Z", "2027-03-28T03:00:00+02:00 2027-03-29T02:30:00+02:00"},
		{"0,30 2,3 * * *", "Europe/Paris", "2027-03-27T12:00:00Z", "2027-03-28T03:00:00+02:00 2027-03-28T03:30:00+02:00"},
		{"30 * * * *", "Europe/Paris", "2026-10-25T00:00:00Z", "2026-10-25T02:30:00+02:00 2026-10-25T02:30:00+01:00 2026-10-25T03:30:00+01:00"},
		{"30 * * * *", "Europe/Paris", "2027-03-28T00:00:00Z", "2027-03-28T01:30:00+01:00 2027-03-28T03:30:00+02:00"},
		{"0 9 * * *", "Europe/Paris", "2040-12-30T12:00:00Z", "2040-12-31T09:00:00+01:00 2041-01-01T09:00:00+01:00"},
		{"0 9 * * 1-5", "UTC", "2027-01-01T12:00:00Z", "2027-01-04T09:00:00Z"},
		{"0 9 * * 0", "UTC", "2027-01-01T12:00:00Z", "2027-01-03T09:00:00Z"},
		{"0 9 * * 7", "UTC", "2027-01-01T12:00:00Z", "2027-01-03T09:00:00Z"},
		{" 0\t9 * * Sat-Sun ", "UTC", "2027-01-01T12:00:00Z", "2027-01-02T09:00:00Z 2027-01-03T09:00:00Z 2027-01-09T09:00:00Z"},
		{"0 9 13 * fri", "UTC", "2027-01-07T12:00:00Z", "2027-01-08T09:00:00Z 2027-01-13T09:00:00Z"},
		{"0 9 L feb *", "UTC", "2027-01-01T12:00:00Z", "2027-02-28T09:00:00Z 2028-02-29T09:00:00Z"},
		{"0 9 * * 1#1", "UTC", "2027-01-05T12:00:00Z", "2027-02-01T09:00:00Z"},
		{"@daily", "Asia/Kolkata", "2027-01-01T12:00:00Z", "2027-01-02T00:00:00+05:30"},
		{"15 0 9 * * *", "UTC", "2027-01-01T09:00:14.5Z", "2027-01-01T09:00:15Z 2027-01-02T09:00:15Z"},
		{"0 0 9 1 7 * 2050", "Europe/Paris", "2027-01-01T12:00:00Z", "2050-07-01T09:00:00+02:00 never"},
	} {
		at := testkit.Value(time.Parse(time.RFC3339, test.after))
		timing, err := Timing{}.with(&reefv1.Schedule{Expr: test.expr, Tz: test.zone}, at)
		if err != nil {
			t.Fatal(err)
		}
		for want := range strings.FieldsSeq(test.want) {
			if at = timing.Next(at); stamp(at, timing.Location()) != strings.TrimPrefix(want, "never") {
				t.Errorf("%s after %s: got %s, want %s", timing, test.after, at, want)
			}
		}
	}
}

// These have changes at midnight, of half an hour, of two hours and of a whole day.
func anyZone() *rapid.Generator[string] {
	return rapid.SampledFrom(strings.Fields(`UTC Europe/Paris America/New_York America/Santiago America/Havana Asia/Kathmandu
		Australia/Lord_Howe Antarctica/Troll Africa/Casablanca Pacific/Apia Pacific/Chatham Europe/Dublin`))
}

// nearChange draws a whole minute shortly before or after the zone's clocks are changed.
func nearChange(t *rapid.T, zone *time.Location) time.Time {
	at := time.Unix(rapid.Int64Range(1_300_000_000, 2_400_000_000).Draw(t, "time"), 0).In(zone)
	if _, end := at.ZoneBounds(); !end.IsZero() {
		at = end
	}
	return at.Truncate(time.Minute).Add(time.Duration(rapid.IntRange(-26*60, 90).Draw(t, "minutes")) * time.Minute)
}

// The model is a daemon that looks at the clock each minute, and remembers the latest time that it has shown.
func TestNextAgreesWithWatchingTheClock(t *testing.T) {
	list := func(numbers []int) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
	}
	rapid.Check(t, func(t *rapid.T) {
		timing := Timing{Zone: anyZone().Draw(t, "zone")}
		minutes := rapid.SliceOfNDistinct(rapid.IntRange(0, 59), 1, 3, rapid.ID).Draw(t, "minutes")
		hours := rapid.SliceOfNDistinct(rapid.SampledFrom([]int{0, 1, 2, 3, 9, 23}), 0, 3, rapid.ID).Draw(t, "hours")
		if timing.Expr = list(minutes) + " " + list(hours) + " * * *"; len(hours) == 0 {
			timing.Expr = list(minutes) + " * * * *"
		}
		from := nearChange(t, timing.Location())
		until := from.Add(30 * time.Hour)

		var want, got []int64
		at := from.Add(-4 * time.Hour)
		for shown := wall(at, at); at.Before(until); {
			at = at.Add(time.Minute)
			fires := len(hours) == 0 && slices.Contains(minutes, at.Minute())
			for shown.Before(wall(at, at)) {
				shown = shown.Add(time.Minute)
				fires = fires || slices.Contains(hours, shown.Hour()) && slices.Contains(minutes, shown.Minute())
			}
			if fires && at.After(from) {
				want = append(want, at.Unix())
			}
		}
		for at := timing.Next(from); !at.After(until) && len(got) <= len(want); at = timing.Next(at) {
			got = append(got, at.Unix())
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s after %s:\n got %v\nwant %v", timing, from, got, want)
		}
	})
}

func TestIntervalsKeepTheirPhase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		timing := Timing{Zone: anyZone().Draw(t, "zone"), Every: time.Duration(rapid.Int64Range(1e9, 1e15).Draw(t, "every"))}
		timing.At = nearChange(t, timing.Location())
		after := nearChange(t, timing.Location())
		if next := timing.Next(after); !next.After(after) || next.Sub(after) > timing.Every || next.Sub(timing.At)%timing.Every != 0 {
			t.Fatalf("%s from %s gave %s after %s", timing, timing.At, next, after)
		}
	})
}

func TestAnyExpressionIsRefusedOrMovesOn(t *testing.T) {
	field := rapid.OneOf(rapid.Just("*"), rapid.StringMatching(`[0-9]`), rapid.StringMatching(`(\*|\?|[0-9]{1,2}|20[23][0-9]|L|W|#|mon|feb|[-/,]){1,4}`))
	rapid.Check(t, func(t *rapid.T) {
		spec := &reefv1.Schedule{Expr: strings.Join(rapid.SliceOfN(field, 4, 8).Draw(t, "fields"), " "), Tz: anyZone().Draw(t, "zone")}
		now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
		timing, err := Timing{}.with(spec, now)
		if err != nil {
			return
		}
		if first, err := timing.first(now, time.Second); err == nil && !first.After(now) {
			t.Fatalf("%s is first due at %s", timing, first)
		}
	})
}
