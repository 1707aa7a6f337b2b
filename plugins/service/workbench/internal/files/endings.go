package files

import "strings"

const bom = "\ufeff"

// plain is what a browser's text box makes of a file.
func plain(content string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(content, bom))
}

// line has an empty ending if it is the last.
type line struct{ text, ending string }

func linesOf(content string) (lines []line) {
	for {
		at := strings.IndexAny(content, "\r\n")
		if at < 0 {
			return append(lines, line{text: content})
		}
		end := at + 1
		if strings.HasPrefix(content[at:], "\r\n") {
			end++
		}
		lines, content = append(lines, line{content[:at], content[at:end]}), content[end:]
	}
}

// styledAs gives an edited text the BOM and the line endings of its file. Where those are mixed, a line keeps its own, and a new one gets the commonest.
func styledAs(old, edited string) string {
	rest, marked := strings.CutPrefix(old, bom)
	before, after := linesOf(rest), linesOf(edited)
	usual := commonestEnding(before)

	// The lines that end both texts are paired first, so that an insertion doesn't shift the endings of blank ones.
	same := 0
	for same < min(len(before), len(after)) && before[len(before)-1-same].text == after[len(after)-1-same].text {
		same++
	}
	endings := map[string][]string{}
	for _, l := range before[:min(len(before)-same, len(before)-1)] {
		endings[l.text] = append(endings[l.text], l.ending)
	}

	var styled strings.Builder
	if marked {
		styled.WriteString(bom)
	}
	for i, l := range after {
		ending := usual
		if fromEnd := len(after) - i; fromEnd <= same {
			ending = before[len(before)-fromEnd].ending
		} else if own := endings[l.text]; len(own) > 0 {
			ending, endings[l.text] = own[0], own[1:]
		}
		if l.ending == "" {
			ending = ""
		} else if l.text == "" && ending == "\n" && strings.HasSuffix(styled.String(), "\r") { // The two would read as one.
			ending = "\r"
		}
		styled.WriteString(l.text + ending)
	}
	return styled.String()
}

func commonestEnding(lines []line) string {
	commonest, counts := "\n", map[string]int{}
	for _, l := range lines[:len(lines)-1] {
		if counts[l.ending]++; counts[l.ending] > counts[commonest] {
			commonest = l.ending
		}
	}
	return commonest
}
