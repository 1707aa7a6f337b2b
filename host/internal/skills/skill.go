package skills

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reef/reef/host/internal/clip"
)

// Status says whether the model gets a skill.
type Status string

// The statuses.
const (
	Ready    Status = "ready"
	Disabled Status = "disabled"
	// Unaccepted has findings that the owner can accept, and Refused one that nobody can.
	Unaccepted Status = "unaccepted"
	Refused    Status = "refused"
)

// Where an installed skill is from.
const (
	fromWorkspace  = "workspace"
	fromOpenSkills = "open-skills"
)

// The limits of the Agent Skills format, in characters.
const maxName, maxDescription = 64, 1024

// Skill is one skill, as its files and the owner's choices make it.
type Skill struct {
	Report
	place
	Source string
	Status Status
	// Reason says why it is unaccepted or refused, and what to do.
	Reason string
}

// Report is what a skill's files say. It depends on nothing else, and so can be cached.
type Report struct {
	Name, Description      string
	Version, Compatibility string `json:",omitempty"`
	// Unlisted keeps a skill out of the prompt and of searches. It is read when the user names it.
	Unlisted bool  `json:",omitempty"`
	Needs    needs `json:",omitzero"`
	// Size is that of its instructions.
	Size     int
	Hash     string
	Findings []Finding `json:",omitempty"`
}

// Finding is one result of the audit.
type Finding struct {
	File string
	// Line is 0 if the finding is about the whole file.
	Line    int
	Problem string
	// Fatal findings can't be accepted.
	Fatal bool
}

func (f Finding) Error() string {
	if f.Line == 0 {
		return f.File + ": " + f.Problem
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Problem)
}

func fatal(file string, line int, format string, args ...any) Finding {
	return Finding{File: file, Line: line, Problem: fmt.Sprintf(format, args...), Fatal: true}
}

// judge sets the status that the findings lead to.
func (s *Skill) judge(accepted pins) {
	s.Status = Ready
	if i := slices.IndexFunc(s.Findings, func(f Finding) bool { return f.Fatal }); i >= 0 {
		s.Status, s.Reason = Refused, s.Findings[i].Error()
	} else if len(s.Findings) > 0 && (accepted[s.Hash] != s.Name || s.Source == fromOpenSkills) {
		s.Status, s.Reason = Unaccepted, s.Findings[0].Error()
		if more := len(s.Findings) - 1; more > 0 {
			s.Reason += fmt.Sprintf(" (and %d more)", more)
		}
		if s.Source == fromWorkspace && accepted.names(s.Name) {
			s.Reason = "it has changed since it was accepted; " + s.Reason
		}
		if s.Source != "" && s.only == "" {
			s.Reason += fmt.Sprintf("; to accept that, run `host skills install %q`", s.Dir)
		}
	}
}

func (s *Skill) isCalled(name string) bool {
	return strings.EqualFold(s.Name, name) || s.only == "" && filepath.Base(s.Dir) == name
}

// slug makes a name that is safe as a folder's, in a prompt and in a terminal.
func slug(name string) string {
	words := strings.FieldsFunc(clip.Head(name, maxName), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' && r != '.'
	})
	return strings.Trim(clip.Bytes(strings.Join(words, "-"), 200), ".-")
}
