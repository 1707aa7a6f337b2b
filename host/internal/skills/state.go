package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/system"
)

const (
	// auditsFile has a number, to be raised whenever the audit or a Report changes.
	auditsFile = "cache/skills-1.json"
	pinsFile   = "skills.lock"
	pinsFormat = 1
	// settling is how long after a change another one could still get the same time.
	settling = 50 * time.Millisecond
)

// pins map the hash of each skill whose findings the owner accepted to its name.
// They are kept in the home, where no tool reaches.
type pins map[string]string

type pinsJSON struct {
	Format   int  `json:"format"`
	Accepted pins `json:"accepted"`
}

func (p pins) names(name string) bool { return slices.Contains(slices.Collect(maps.Values(p)), name) }

// drop forgets a skill's pins, apart from one hash.
func (p pins) drop(name, keep string) {
	maps.DeleteFunc(p, func(hash, pinned string) bool { return pinned == name && hash != keep })
}

// CheckPins says why the record of accepted skills in an agent's folder can't be used.
func CheckPins(state string) error {
	_, err := readPins(state)
	return err
}

func (l *Library) readPins() (pins, error) { return readPins(l.cfg.State()) }

func readPins(state string) (pins, error) {
	path := filepath.Join(state, pinsFile)
	var file pinsJSON
	data, err := os.ReadFile(path)
	if err == nil {
		err = stored.DecodeJSON(data, pinsFormat, &file)
	}
	if errors.Is(err, stored.ErrNewer) {
		return pins{}, fmt.Errorf("%s can't be used: %w", path, err)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return pins{}, fmt.Errorf("%s can't be read (%w); restore it, or delete it and accept those skills again", path, err)
	}
	accepted := pins{}
	maps.Copy(accepted, file.Accepted)
	return accepted, nil
}

func (l *Library) writePins(p pins) error {
	return writeJSON(filepath.Join(l.cfg.State(), pinsFile), pinsJSON{Format: pinsFormat, Accepted: p})
}

// audited is a report, and the identity of the files that it is about.
type audited struct {
	Identity string
	Report   Report
}

// reports audits the places whose files have changed. The results are kept on disk, since most processes run one turn.
func (l *Library) reports(places []place) []Report {
	path := filepath.Join(l.cfg.State(), auditsFile)
	if l.audits == nil && readJSON(path, &l.audits) != nil {
		l.audits = nil
	}
	reports, current, news := make([]Report, len(places)), map[string]audited{}, false
	for i, p := range places {
		listed := time.Now()
		files, err := p.list()
		if err != nil {
			reports[i] = p.refuse(err)
			continue
		}
		identity, changed := files.identity()
		if known := l.audits[p.Path()]; known.Identity == identity {
			reports[i], current[p.Path()] = known.Report, known
		} else if reports[i] = p.audit(files); listed.Sub(time.Unix(0, changed)) > settling {
			current[p.Path()], news = audited{identity, reports[i]}, true
		}
	}
	if l.audits = current; news {
		_ = writeJSON(path, current) // Without it, the next process audits again.
	}
	return reports
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return system.WriteFile(path, data, 0o600)
}
