package backup

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reef/reef/plugins/internal/tarball"
)

// exchange puts a repaired database in place of a damaged one, whose log must go with it. No one rename can do that, so an empty
// file stands in meanwhile. Reef refuses that, where it would start anew for a missing one, and the next repair finishes the job.
type exchange struct {
	file string

	// Kept is the name under which the damaged file stays.
	Kept  string
	Notes []string
}

func (x *exchange) scratch() string { return x.file + ".repairing" }
func (x *exchange) fresh() string   { return filepath.Join(x.scratch(), filepath.Base(x.file)) }
func (x *exchange) record() string  { return filepath.Join(x.scratch(), "exchange.json") }
func (x *exchange) kept() string    { return filepath.Join(filepath.Dir(x.file), filepath.Base(x.Kept)) }

// begin needs the repaired file to be whole. If it fails, the damaged one is still in place.
func (x *exchange) begin() error {
	x.Kept = filepath.Base(unused(x.file+damagedSuffix, ""))
	record, _ := json.Marshal(x) // It is only text.
	empty := filepath.Join(x.scratch(), "empty")
	if err := errors.Join(os.WriteFile(x.record(), record, 0o600), os.WriteFile(empty, nil, 0o600), tarball.Flush(x.scratch())); err != nil {
		return err
	}
	if os.Link(x.file, x.kept()) != nil { // On a disk without hard links, the file is missing for an instant.
		if err := os.Rename(x.file, x.kept()); err != nil {
			return err
		}
	}
	if err := os.Rename(empty, x.file); err != nil {
		return errors.Join(err, os.Rename(x.kept(), x.file))
	}
	return nil
}

// resume takes up an exchange that was begun, and reports whether there is one.
func (x *exchange) resume() bool {
	folder, noFolder := os.Lstat(x.scratch())
	file, noFile := os.Stat(x.file)
	if noFolder != nil || noFile != nil || !folder.IsDir() || file.Size() > 0 {
		return false
	}
	record, _ := os.ReadFile(x.record())
	return json.Unmarshal(record, x) == nil && exists(x.fresh())
}

func (x *exchange) finish() error {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if err := os.Rename(x.file+suffix, x.kept()+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.Rename(x.fresh(), x.file); err != nil {
		return err
	}
	defer discard(x.scratch())
	return tarball.Flush(filepath.Dir(x.file))
}
