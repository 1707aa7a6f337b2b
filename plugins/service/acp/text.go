package main

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/coder/acp-go-sdk"
)

// visible spells out the characters that take up no room, or reorder the text around them.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		hidden := !unicode.IsGraphic(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if hidden && r != '\n' && r != '\t' {
			fmt.Fprintf(&out, "<U+%04X>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// fenced is a Markdown code block that nothing in the text can end.
func fenced(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

func verbatim(text string) acp.ToolCallContent { return acp.ToolContent(acp.TextBlock(fenced(text))) }

// openFence is the line that would end the code block in which some Markdown breaks off, if it does.
func openFence(markdown string) (closing string) {
	for line := range strings.Lines(markdown) {
		text := strings.TrimSpace(line)
		if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
			continue
		}
		info := strings.TrimLeft(text, text[:1])
		fence := strings.TrimSuffix(text, info)
		if closing == "" && !strings.Contains(info, "`") {
			closing = line[:len(line)-len(strings.TrimLeft(line, " \t"))] + fence
		} else if info == "" && strings.HasPrefix(fence, strings.TrimSpace(closing)) {
			closing = ""
		}
	}
	return closing
}
