// Package skills finds, audits and installs instruction skills, and presents them to the model.
package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/system"
)

// Library is the skills of one workspace. It is safe for concurrent use.
type Library struct {
	cfg *config.Config

	mu sync.Mutex
	// audits are by path.
	audits map[string]audited
	// told holds the notices that were given.
	told sync.Map
}

// Shelf is the skills at one moment.
type Shelf struct {
	// Skills are in order of name, with those that were left out.
	Skills []*Skill
	// Notices say what is wrong, other than with one skill.
	Notices []string
}

// New reads nothing yet.
func New(cfg *config.Config) *Library { return &Library{cfg: cfg} }

func (l *Library) dir() string { return filepath.Join(l.cfg.Workspace, workspace.Skills) }

// Load finds the skills as they are now.
func (l *Library) Load() *Shelf {
	l.mu.Lock()
	defer l.mu.Unlock()
	shelf := &Shelf{}
	own, err := folders(l.dir())
	shelf.note(err)
	open, err := l.openSkills()
	shelf.note(err)
	places := slices.Concat(own, open)
	if len(places) == 0 {
		return shelf
	}
	accepted, err := l.readPins()
	shelf.note(err)
	for i, report := range l.reports(places) {
		s := &Skill{Report: report, place: places[i], Source: fromWorkspace}
		if i >= len(own) {
			s.Source = fromOpenSkills
		}
		s.judge(accepted)
		if slices.ContainsFunc(l.cfg.Skills.Disabled, s.isCalled) {
			s.Status, s.Reason = Disabled, ""
		}
		shelf.Skills = append(shelf.Skills, s)
	}
	shelf.settleNames()
	return shelf
}

func (shelf *Shelf) note(err error) {
	if err != nil {
		shelf.Notices = append(shelf.Notices, err.Error())
	}
}

// settleNames gives each name to one skill: the workspace's before the collection's, and then the one whose folder has that name.
func (shelf *Shelf) settleNames() {
	claim := func(s *Skill) string {
		return fmt.Sprintf("%s %t %t", strings.ToLower(s.Name), s.Source != fromWorkspace, s.baseName() != s.Name)
	}
	slices.SortStableFunc(shelf.Skills, func(a, b *Skill) int { return strings.Compare(claim(a), claim(b)) })
	var kept []*Skill
	var holder *Skill
	for _, s := range shelf.Skills {
		switch {
		case holder == nil || !strings.EqualFold(holder.Name, s.Name):
			holder = s
		case holder.Source != s.Source:
			continue
		case s.Status != Disabled:
			s.Status, s.Reason = Refused, fmt.Sprintf("%s has the same name as %s; rename or remove one", s.Path(), holder.Path())
		}
		kept = append(kept, s)
	}
	shelf.Skills = kept
}

// folders lists the places in a folder of skills, which may be missing. It may not be a link, since the agent can make those.
func folders(dir string) (places []place, err error) {
	var entries []fs.DirEntry
	folder, err := system.OpenNoFollow(dir, os.O_RDONLY, 0)
	if err == nil {
		defer folder.Close()
		entries, err = folder.ReadDir(-1)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("no skills are loaded from %s, which must be a folder that can be read, and not a link", dir)
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.Type().IsRegular() && name[0] != '.' && !isLitter(name) {
			places = append(places, place{Dir: filepath.Join(dir, name)})
		}
	}
	slices.SortFunc(places, func(a, b place) int { return strings.Compare(a.Dir, b.Dir) })
	return places, nil
}

// Ready lists the skills that the model gets.
func (shelf *Shelf) Ready() []*Skill {
	return slices.DeleteFunc(slices.Clone(shelf.Skills), func(s *Skill) bool { return s.Status != Ready })
}

// Find gives the skill with a name, or else the one in a folder of that name.
func (shelf *Shelf) Find(name string) (*Skill, error) {
	i := slices.IndexFunc(shelf.Skills, func(s *Skill) bool { return strings.EqualFold(s.Name, name) })
	if i < 0 {
		i = slices.IndexFunc(shelf.Skills, func(s *Skill) bool { return s.isCalled(name) })
	}
	if i < 0 {
		return nil, fmt.Errorf("no skill is named %q; see `host skills list`", name)
	}
	return shelf.Skills[i], nil
}

// News gives the notices about a shelf that this library hasn't given before.
func (l *Library) News(shelf *Shelf) []string {
	var notices []string
	for _, notice := range shelf.Notices {
		notices = append(notices, "Skills: "+notice+".")
	}
	for _, s := range shelf.Skills {
		if s.Reason != "" {
			notices = append(notices, fmt.Sprintf("The skill %s was left out: %s.", s.Name, s.Reason))
		}
	}
	return slices.DeleteFunc(notices, func(notice string) bool {
		_, told := l.told.LoadOrStore(notice, true)
		return told
	})
}
