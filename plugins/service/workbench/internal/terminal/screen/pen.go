package screen

import (
	"strconv"

	"github.com/charmbracelet/x/ansi"
)

// pen is how characters look. The zero value is the default.
type pen struct {
	ink, ground color
	// effects has bit n for SGR n, from bold (1) to struck out (9).
	effects uint16
}

// color is 0 for the default, or a kind and a value in the low three bytes.
type color int32

const (
	// named is one of the sixteen, by its SGR number.
	named color = (iota + 1) << 24
	indexed
	direct
)

const underline = 4

func (p *pen) apply(params ansi.Params) {
	if len(params) == 0 {
		*p = pen{}
	}
	for len(params) > 0 {
		n := 1 // The parameter, and those that colons tie to it.
		for n < len(params) && params[n-1].HasMore() {
			n++
		}
		switch code := params[0].Param(0); code {
		case 38:
			p.ink, n = readColor(params, n)
		case 48:
			p.ground, n = readColor(params, n)
		case 58: // An underline's colour isn't kept.
			_, n = readColor(params, n)
		default:
			if code == underline && n > 1 && params[1].Param(1) == 0 {
				code = 20 + underline
			}
			p.set(code)
		}
		params = params[n:]
	}
}

func (p *pen) set(code int) {
	switch {
	case code == 0:
		*p = pen{}
	case code <= 9:
		p.effects |= 1 << code
	case code == 21:
		p.effects |= 1 << underline
	case code == 22:
		p.effects &^= 1<<1 | 1<<2
	case code >= 23 && code <= 29:
		p.effects &^= 1 << (code - 20)
	case code == 39:
		p.ink = 0
	case code == 49:
		p.ground = 0
	case code >= 30 && code <= 37, code >= 90 && code <= 97:
		p.ink = named | color(code&0xff)
	case code >= 40 && code <= 47, code >= 100 && code <= 107:
		p.ground = named | color(code&0xff)
	}
}

// readColor takes 38;5;n and 38;2;r;g;b, or the same as a group with colons, and says how many parameters it used.
func readColor(params ansi.Params, group int) (color, int) {
	at := func(i int) color {
		value, _, _ := params.Param(i, 0)
		return color(value & 0xff)
	}
	value, length := indexed|at(2), 3
	if at(1) == 2 {
		red := 2
		if group > 5 { // It names a colour space first.
			red++
		}
		value, length = direct|at(red)<<16|at(red+1)<<8|at(red+2), 5
	}
	if group > 1 {
		length = group
	}
	return value, min(length, len(params))
}

// appendTo writes the sequence that leads to this pen from any other.
func (p pen) appendTo(to []byte) []byte {
	to = append(to, "\x1b[0"...)
	for code := range color(10) {
		if p.effects&(1<<code) != 0 {
			to = appendParams(to, code)
		}
	}
	return append(p.ground.appendTo(p.ink.appendTo(to, 38), 48), 'm')
}

func (c color) appendTo(to []byte, code color) []byte {
	switch c &^ 0xffffff {
	case named:
		return appendParams(to, c)
	case indexed:
		return appendParams(to, code, 5, c)
	case direct:
		return appendParams(to, code, 2, c>>16, c>>8, c)
	default:
		return to
	}
}

// appendParams writes the low byte of each.
func appendParams(to []byte, params ...color) []byte {
	for _, param := range params {
		to = strconv.AppendInt(append(to, ';'), int64(param&0xff), 10)
	}
	return to
}
