package pins

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reef/reef/plugins/internal/hardware/datasheets"
	"github.com/reef/reef/plugins/internal/hardware/models"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
)

type pin struct {
	number       int
	board, alias string
}

func (p pin) String() string {
	if p.alias != "" {
		return fmt.Sprintf("pin %d (%s) of %s", p.number, p.alias, p.board)
	}
	return fmt.Sprintf("pin %d of %s", p.number, p.board)
}

// names turns what people call a board's pins into their numbers.
type names struct {
	board   *manifest.Peripheral
	folders []sdk.Path
}

// resolve never guesses. An alias outranks a prefix, because D1 is GPIO 5 on some boards.
func (n names) resolve(name string) (pin, error) {
	if number, err := strconv.ParseUint(strings.TrimSpace(name), 10, 16); err == nil {
		return pin{number: int(number), board: n.board.Name}, nil
	}
	aliases, err := n.aliases()
	if err != nil {
		return pin{}, err
	}
	exact, partial := datasheets.Matching(aliases, name)
	switch number, numbered := n.number(name); {
	case len(exact) > 0:
		return n.agreed(name, exact)
	case numbered:
		return pin{number: number, board: n.board.Name}, nil
	case len(partial) > 0 && strings.ContainsFunc(name, unicode.IsLetter) && !datasheets.IsLabel(name): // -2 is not relay_2, nor A0 relay_a0.
		return n.agreed(name, partial)
	case len(aliases) > 0:
		return pin{}, fmt.Errorf("no pin of %s is called %.80q; give its number, or one of: %s", n.board.Name, name, datasheets.List(aliases))
	case len(n.folders) > 0:
		return pin{}, fmt.Errorf(`no pin of %s is called %.80q; give its number, or name it under "## Pin Aliases" in %s/%[1]s.md`, n.board.Name, name, n.folders[0])
	}
	return pin{}, fmt.Errorf("the pins of %s have no names, since peripherals.datasheet_dir isn't set; give a number", n.board.Name)
}

// agreed is the one pin that all of some aliases stand for.
func (n names) agreed(name string, aliases []datasheets.Alias) (pin, error) {
	number, numbered := n.number(aliases[0].Pin)
	differs := func(other datasheets.Alias) bool {
		its, numbered := n.number(other.Pin)
		return !numbered || its != number
	}
	switch {
	case len(aliases) > 1 && slices.ContainsFunc(aliases, differs):
		return pin{}, fmt.Errorf("%.80q could mean several pins of %s; choose one of: %s", name, n.board.Name, datasheets.List(aliases))
	case !numbered:
		return pin{}, fmt.Errorf("%s doesn't give the pin's number as %s counts them; hardware_capabilities lists those", aliases[0], n.board.Name)
	}
	return pin{number, n.board.Name, aliases[0].Name}, nil
}

// number reads "13" or "pin 13", or "D13" where that is how the board marks pin 13.
func (n names) number(text string) (int, bool) {
	model := models.Of(n.board.Board)
	text = strings.TrimSpace(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "pin"))
	if number, labelled := model.PinLabels[text]; labelled {
		return number, true
	}
	for _, prefix := range append(model.PinPrefixes, "") {
		if number, err := strconv.ParseUint(strings.TrimSpace(strings.TrimPrefix(text, prefix)), 10, 16); err == nil {
			return int(number), true
		}
	}
	return 0, false
}

// aliases are read anew each time, so that a corrected sheet holds at once.
func (n names) aliases() (aliases []datasheets.Alias, err error) {
	found, err := datasheets.Find(n.folders)
	for _, sheet := range found {
		if sheet.IsPDF() || !sheet.IsFor(n.board.Name, n.board.Board) {
			continue
		}
		text, err := sheet.Text()
		if err != nil {
			return nil, err
		}
		aliases = append(aliases, datasheets.ParseAliases(sheet.Name, text)...)
	}
	return aliases, err
}
