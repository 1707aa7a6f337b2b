package chat

import (
	"fmt"
	"image"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/reef/reef/plugins/service/internal/display"
	"github.com/reef/reef/plugins/service/terminal/internal/screen"
)

// A paste past either limit is shown as a label.
const (
	maxPasteLines = 10
	maxPasteBytes = 2000
)

// entry is what the person entered.
type entry struct {
	shown string // With labels in place of long pastes.
	text  string
}

// editor is a text area with history.
type editor struct {
	area   textarea.Model
	prompt string
	pastes []string // Pairs of a label and its text.

	history []string
	back    int    // How far back in history the area is.
	draft   string // What the area held before going back.
}

func newEditor(prompt string) *editor {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.DynamicHeight, area.MaxWidth = "", false, true, 0
	var plain textarea.Styles
	plain.Focused.Selection = plain.Focused.Selection.Reverse(true)
	area.SetStyles(plain)
	area.SetVirtualCursor(false)
	area.Focus()
	return &editor{area: area, prompt: prompt}
}

func (e *editor) empty() bool { return e.area.Value() == "" }

func (e *editor) clear() {
	e.area.Reset()
	e.back = 0
}

// enter takes the text out of the editor, unless it is blank or a backslash asks for another line.
func (e *editor) enter() (entry, bool) {
	shown := e.area.Value()
	if unfinished, ok := strings.CutSuffix(shown, `\`); ok {
		e.area.SetValue(unfinished + "\n")
		return entry{}, false
	}
	e.clear()
	text := strings.NewReplacer(e.pastes...).Replace(shown)
	if strings.TrimSpace(text) == "" {
		return entry{}, false
	}
	if len(e.history) == 0 || e.history[len(e.history)-1] != shown {
		e.history = append(e.history, shown)
	}
	return entry{shown: strings.TrimRight(shown, "\n"), text: text}, true
}

func (e *editor) handle(event uv.Event) {
	switch event := event.(type) {
	case uv.PasteEvent:
		e.paste(event.Content)
	case uv.KeyPressEvent:
		e.press(event)
	}
}

func (e *editor) press(key uv.KeyPressEvent) {
	switch name := key.String(); {
	case key.Text != "" && !e.area.HasSelection():
		e.area.InsertString(key.Text) // Update would render the whole text for each letter.
	case name == "alt+enter" || name == "shift+enter":
		e.area.InsertString("\n")
	case (name == "up" || name == "ctrl+p") && e.onFirstRow():
		e.recall(e.back + 1)
	case (name == "down" || name == "ctrl+n") && e.onLastRow():
		e.recall(e.back - 1)
	default:
		e.area, _ = e.area.Update(tea.KeyPressMsg(key))
	}
}

func (e *editor) onFirstRow() bool { return e.area.Line() == 0 && e.area.LineInfo().RowOffset == 0 }

func (e *editor) onLastRow() bool {
	line := e.area.LineInfo()
	return e.area.Line() == e.area.LineCount()-1 && line.RowOffset >= line.Height-1
}

func (e *editor) recall(back int) {
	if back < 0 || back > len(e.history) {
		return
	}
	if e.back == 0 {
		e.draft = e.area.Value()
	}
	if e.back = back; back == 0 {
		e.area.SetValue(e.draft)
	} else {
		e.area.SetValue(e.history[len(e.history)-back])
	}
}

// paste also uses a label for text that the area would alter, such as a Makefile with its tabs.
func (e *editor) paste(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := 1 + strings.Count(strings.TrimSuffix(text, "\n"), "\n")
	if lines > maxPasteLines || len(text) > maxPasteBytes || display.Clean(text) != text {
		size := fmt.Sprintf("%d lines", lines)
		if lines == 1 {
			size = fmt.Sprintf("%d characters", utf8.RuneCountInString(text))
		}
		label := fmt.Sprintf("[paste %d: %s]", len(e.pastes)/2+1, size)
		e.pastes, text = append(e.pastes, label, text), label
	}
	e.area, _ = e.area.Update(tea.PasteMsg{Content: text})
}

func (e *editor) frame(width, height int) screen.Frame {
	indent := ansi.StringWidth(e.prompt)
	e.area.MaxHeight = max(height, 1)
	e.area.SetWidth(width - indent)
	e.area, _ = e.area.Update(nil) // Scrolls to the cursor.
	rows := strings.Split(e.area.View(), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	cursor := e.area.Cursor()
	return screen.Frame{
		Rows:   display.Prefix(rows, display.Accent.Styled(e.prompt), strings.Repeat(" ", indent)),
		Cursor: &image.Point{X: indent + cursor.X, Y: cursor.Y},
	}
}
