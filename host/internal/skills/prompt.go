package skills

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/reef/reef/host/internal/clip"
)

const (
	// promptBudget is the most bytes that the index takes, and the instructions where no mode is set.
	promptBudget = 6000
	// leastDescription is the length below which a description tells too little to be worth its place.
	leastDescription = 25

	fullLead  = "The owner installed these skills. Follow one when it fits the task. Its paths are relative to its folder, and skill_read gives its other files."
	indexLead = "The owner installed these skills. When one may fit the task, first get its instructions and location with skill_read, and follow them. " +
		"skill_read also searches the full descriptions."
)

// ownTag is the markup around skills.
var ownTag = pattern(`(?i)<(\s*/?\s*(?:available_skills|skill)(?:[^\w-]|$))`)

// inert keeps text from closing or forging the markup around it. All else, such as code, stays as it was written.
func inert(text string) string {
	for strings.Contains(text, "<") && ownTag().MatchString(text) { // Matches can overlap.
		text = ownTag().ReplaceAllString(text, "&lt;$1")
	}
	return text
}

func (shelf *Shelf) listed() []*Skill {
	return slices.DeleteFunc(shelf.Ready(), func(s *Skill) bool { return s.Unlisted })
}

// Prompt presents a shelf to the model. It is "" if there is nothing on it.
func (l *Library) Prompt(shelf *Shelf) string {
	listed := shelf.listed()
	if len(listed) == 0 {
		return ""
	}
	size := 0
	for _, s := range listed {
		size += s.Size
	}
	mode := l.cfg.Skills.PromptInjectionMode
	if mode == "full" || mode == "" && size <= promptBudget && !l.cfg.Agent.CompactContext {
		if full := l.inline(listed); mode == "full" || len(full) <= promptBudget {
			return section(fullLead, full)
		}
	}
	return section(indexLead, index(listed))
}

func section(lead, body string) string {
	return "# Skills\n" + lead + "\n<available_skills>\n" + body + "</available_skills>"
}

func (l *Library) inline(skills []*Skill) string {
	var b strings.Builder
	for _, s := range skills {
		if text, err := l.instructions(s); err == nil { // It was removed just now otherwise.
			fmt.Fprintf(&b, "<skill name=%q>\n%s\n</skill>\n", s.Name, inert(text))
		}
	}
	return b.String()
}

// index fits the budget by shortening the longest descriptions, then by leaving them out, and then by leaving out names.
func index(skills []*Skill) string {
	const longest = 4 * maxDescription
	if excess := sort.Search(longest, func(cut int) bool { return len(lines(skills, longest-cut)) <= promptBudget }); longest-excess >= leastDescription {
		return lines(skills, longest-excess)
	}
	var b strings.Builder
	for i, s := range skills {
		if b.Len()+len(s.Name) > promptBudget-100 {
			fmt.Fprintf(&b, "and %d more, which a search finds ", len(skills)-i)
			break
		}
		b.WriteString(s.Name + ", ")
	}
	return strings.TrimRight(b.String(), ", ") + "\n"
}

// lines gives each skill a line, with about limit bytes of its description.
func lines(skills []*Skill, limit int) string {
	var b strings.Builder
	for _, s := range skills {
		description := s.Description
		if len(description) > limit {
			description = clip.Bytes(description, limit) + "…"
		}
		b.WriteString("- " + s.Name + ": " + inert(description) + "\n")
	}
	return b.String()
}
