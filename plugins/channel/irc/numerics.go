package irc

import (
	"slices"

	"github.com/ergochat/irc-go/ircmsg"
)

// The numeric replies, by their names in the protocol's documents.
const (
	rplWelcome      = "001"
	rplISupport     = "005"
	rplTryAgain     = "263"
	rplWhoisUser    = "311"
	rplWhoisAccount = "330"
	rplEndOfMOTD    = "376"
	rplLoggedIn     = "900"
	rplSASLSuccess  = "903"

	errNoSuchNick       = "401"
	errNoMOTD           = "422"
	errErroneusNickname = "432"
	errNicknameInUse    = "433"
	errNickCollision    = "436"
	errUnavailResource  = "437"
	errTargetTooFast    = "439"
	errPasswdMismatch   = "464"
	errChannelIsFull    = "471"
	errThrottle         = "480"
	errTargChange       = "707"
	errTargUModeG       = "716"
	errNickLocked       = "902"
	errSASLFail         = "904"
	errSASLTooLong      = "905"
)

// isError reports whether a reply says that a command failed.
func isError(m ircmsg.Message) bool {
	numeric := len(m.Command) == 3 && m.Command >= "400" && m.Command < "600"
	return numeric || slices.Contains([]string{"FAIL", rplTryAgain, errTargChange, errTargUModeG}, m.Command)
}

func firstError(replies []ircmsg.Message) (_ ircmsg.Message, found bool) {
	if i := slices.IndexFunc(replies, isError); i >= 0 {
		return replies[i], true
	}
	return ircmsg.Message{}, false
}
