package mail

import (
	"testing"
)

func FuzzID(f *testing.F) {
	f.Add(id{"Sent/2027", 1, 2}.String())
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := parseID(text); err == nil {
			if again, err := parseID(got.String()); err != nil || again != got || got.uid == 0 {
				t.Fatalf("%+v comes back as %+v, %v", got, again, err)
			}
		}
	})
}
