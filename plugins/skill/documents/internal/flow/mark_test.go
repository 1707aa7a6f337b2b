package flow

import "testing"

func TestNumeral(t *testing.T) {
	for _, c := range []struct {
		n            int
		format, want string
	}{
		{1994, "upperRoman", "MCMXCIV"},
		{449, "lowerRoman", "cdxlix"},
		{28, "upperLetter", "BB"},
		{7, "decimalZero", "07"},
		{21, "chineseCounting", "二十一"},
		{3, "decimalEnclosedCircle", "③"},
		{0, "lowerLetter", "0"},
		{5, "unknown", "5"},
	} {
		if got := Numeral(c.n, c.format); got != c.want {
			t.Errorf("%d as %s is %s, want %s", c.n, c.format, got, c.want)
		}
	}
}
