package schedule

import (
	"testing"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

func FuzzTiming(f *testing.F) {
	for form, text := range []string{"*/15 9-17 L feb mon-sun", "2027-03-28 02:30", "90m", "1d"} {
		f.Add(uint8(form), text)
	}
	f.Add(uint8(0), "@weekly")
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, form uint8, text string) {
		spec := &reefv1.Schedule{Tz: "Europe/Paris"}
		*[]*string{&spec.Expr, &spec.At, &spec.Every, &spec.Delay}[form%4] = text
		timing, err := Timing{}.with(spec, now)
		if err != nil {
			return
		}
		first, err := timing.first(now, time.Second)
		if err != nil {
			return
		}
		if next := timing.Next(first); first.Before(now.Add(-time.Hour)) || !next.IsZero() && !next.After(first) {
			t.Fatalf("%s is due at %s, and then at %s", timing, first, next)
		}
	})
}
