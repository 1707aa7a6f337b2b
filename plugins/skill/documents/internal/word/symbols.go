package word

import (
	"strings"
	"unicode"
)

// The font Symbol's characters from 0x20 and from 0xA0, as Adobe maps them. Pieces of large brackets have none.
const (
	symbolLow  = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_\uFFFDαβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
	symbolHigh = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…\uFFFD\uFFFD↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD〉∫⌠\uFFFD⌡\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD"
)

// inFont gives the characters that a font of symbols shows for a text: in Symbol, 5 mg is 5 µg.
func inFont(text, font string) string {
	var meaning func(code rune) rune
	switch {
	case strings.EqualFold(font, "Symbol"):
		meaning = symbol
	case strings.EqualFold(font, "Wingdings"):
		meaning = wingding
	default:
		return text
	}
	return strings.Map(func(c rune) rune {
		const private = 0xF000 // Word may store a code from here on.
		if code := c &^ private; code > ' ' && code <= unicode.MaxLatin1 && (c == code || c == private+code) {
			return meaning(code)
		}
		return c
	}, text)
}

func symbol(code rune) rune {
	table, i := []rune(symbolLow), int(code-0x20)
	if code >= 0xA0 {
		table, i = []rune(symbolHigh), int(code-0xA0)
	}
	if i < len(table) {
		return table[i]
	}
	return unicode.ReplacementChar
}

// wingding knows the boxes, ticks, faces, bullets and arrows.
func wingding(code rune) rune {
	const codes, shown = "JKLlnopqx\xA7\xA8\xDF\xE0\xE8\xFB\xFC\xFD\xFE", "☺😐☹●■☐☐☐☒▪☐←→→✗✓☒☑"
	if i := strings.IndexByte(codes, byte(code&0xFF)); i >= 0 {
		return []rune(shown)[i]
	}
	return unicode.ReplacementChar
}
