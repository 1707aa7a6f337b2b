package screen

import (
	"slices"

	"github.com/charmbracelet/x/ansi"
)

const (
	modeBlink       ansi.DECMode = 12
	modeReverseWrap ansi.DECMode = 45
	modeOldAlt      ansi.DECMode = 47
)

var (
	// switches are the private modes that a soft reset puts back.
	switches = []ansi.DECMode{
		ansi.ModeCursorKeys, ansi.ModeAutoWrap, modeBlink, ansi.ModeTextCursorEnable, modeReverseWrap,
		ansi.ModeNumericKeypad, ansi.ModeFocusEvent, ansi.ModeBracketedPaste, ansi.ModeOrigin,
	}
	// Of each of these groups, one is set at most.
	mouseEvents    = []ansi.DECMode{ansi.ModeMouseX10, ansi.ModeMouseNormal, ansi.ModeMouseButtonEvent, ansi.ModeMouseAnyEvent}
	mouseEncodings = []ansi.DECMode{ansi.ModeMouseExtSgr, ansi.ModeMouseExtSgrPixel}
)

func (s *Screen) softReset() {
	for _, mode := range switches {
		s.modes[mode] = mode == ansi.ModeAutoWrap || mode == ansi.ModeTextCursorEnable
	}
	s.top, s.bottom = 0, s.rows-1
	s.pen, s.sets, s.shift, s.inserting = pen{}, [4]bool{}, 0, false
	s.saved, s.savedSet = cursor{}, false
}

func (s *Screen) setMode(mode ansi.DECMode, on bool) {
	if mode == ansi.ModeSaveCursor || mode == ansi.ModeAltScreenSaveCursor {
		if on {
			s.saveCursor()
		} else {
			defer s.restoreCursor()
		}
	}
	switch {
	case mode == modeOldAlt || mode == ansi.ModeAltScreen || mode == ansi.ModeAltScreenSaveCursor:
		s.useAlternate(on)
	case slices.Contains(mouseEvents, mode):
		s.choose(mouseEvents, mode, on)
	case slices.Contains(mouseEncodings, mode):
		s.choose(mouseEncodings, mode, on)
	case slices.Contains(switches, mode):
		if s.modes[mode] = on; mode == ansi.ModeOrigin {
			s.moveTo(0, 0)
		}
	}
}

func (s *Screen) choose(group []ansi.DECMode, chosen ansi.DECMode, on bool) {
	for _, mode := range group {
		s.modes[mode] = on && mode == chosen
	}
}

func (s *Screen) useAlternate(on bool) {
	if on == (s.grid == &s.alternate) {
		return
	}
	s.top, s.bottom = 0, s.rows-1
	if s.grid = &s.main; on {
		s.grid = &s.alternate
		s.eraseDisplay(whole)
	}
}

func (s *Screen) setting(mode ansi.DECMode) ansi.ModeSetting {
	switch {
	case s.modes[mode]:
		return ansi.ModeSet
	case slices.Contains(slices.Concat(switches, mouseEvents, mouseEncodings), mode), mode == ansi.ModeSynchronizedOutput:
		return ansi.ModeReset
	default:
		return ansi.ModeNotRecognized
	}
}
