// Package ask puts questions at a terminal, one at a time.
package ask

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/reef/reef/plugins/service/internal/display"
)

// listHeight is the most rows that a list takes, with its title.
const listHeight = 14

// Choose offers a list, with value chosen at first.
func Choose[T comparable](ctx context.Context, title, hint string, value T, options ...huh.Option[T]) (T, error) {
	field := huh.NewSelect[T]().Title(title).Description(hint).Options(options...).Value(&value)
	if len(options) > listHeight-2 {
		field.Height(listHeight)
	}
	err := show(ctx, field)
	return value, err
}

// Enter returns the text without the blank or invisible characters that copying picks up around it.
func Enter(ctx context.Context, field *huh.Input, value string, check func(string) error) (string, error) {
	trim := func(text string) string {
		return strings.TrimFunc(text, func(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Cf) })
	}
	err := show(ctx, field.Value(&value).Validate(func(text string) error { return check(trim(text)) }))
	return trim(value), err
}

// Await shows a question until it is skipped, or until done says that it need not be.
func Await(ctx context.Context, title, skip string, done func(context.Context) bool) error {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	return show(ctx, selfAnswering{huh.NewSelect[bool]().Title(title).Options(huh.NewOption(skip, true)), func() tea.Msg {
		for waiting.Err() == nil && !done(waiting) {
			time.Sleep(300 * time.Millisecond)
		}
		return huh.NextField()
	}})
}

// selfAnswering is a field that runs a command while it is shown.
type selfAnswering struct {
	huh.Field
	meanwhile tea.Cmd
}

func (f selfAnswering) Focus() tea.Cmd { return tea.Batch(f.Field.Focus(), f.meanwhile) }

func show(ctx context.Context, field huh.Field) error {
	styles := theme() // Built once, since a list asks for it for each option at each key.
	return huh.NewForm(huh.NewGroup(field)).
		WithTheme(huh.ThemeFunc(func(bool) *huh.Styles { return styles })).
		WithProgramOptions(tea.WithColorProfile(display.Profile()), tea.WithoutSignalHandler()).
		RunWithContext(ctx)
}

// theme suits light and dark terminals alike.
func theme() *huh.Styles {
	styles := huh.ThemeBase(true)
	dim, accent := lipgloss.NewStyle().Faint(true), lipgloss.NewStyle().Foreground(display.Accent.Fg)
	field := &styles.Focused
	field.Base = field.Base.BorderForeground(display.Accent.Fg)
	field.Title, field.Description = field.Title.Bold(true), dim
	field.SelectSelector, field.SelectedOption, field.TextInput.Prompt = accent.SetString("❯ "), accent, accent
	field.ErrorMessage = field.ErrorMessage.Foreground(display.Bad.Fg)
	styles.Help.ShortKey, styles.Help.ShortDesc, styles.Help.ShortSeparator, styles.Help.Ellipsis = dim, dim, dim, dim
	return styles
}

// Answered leaves an answer on the screen, since a form removes itself.
func Answered(subject, answer string) { Say(display.Dim.Styled(subject+": ") + display.Line(answer)) }

// Say prints a line, in the colours that the terminal has.
func Say(line string) {
	_, _ = fmt.Fprintln(&colorprofile.Writer{Forward: os.Stdout, Profile: display.Profile()}, line)
}
