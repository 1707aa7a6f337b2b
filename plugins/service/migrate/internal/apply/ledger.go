package apply

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/reef/reef/plugins/service/migrate/internal/report"
	"github.com/reef/reef/proto/stored"
)

const (
	ledgerFormat = 1
	ledgerHead   = "format %d\n"
)

// ledger remembers what has been brought from one source, so that what the owner then deletes stays deleted.
// Its file has a line for each thing: the digest of its name, and its mark. The last line for a thing holds.
type ledger struct {
	marks map[string]string
	// elsewhere has the marks from the product's other folders, since a source may have been moved or copied.
	elsewhere map[string]string
	// These are nil in a dry run.
	file *os.File
	lock *flock.Flock
}

func openLedger(outcome *report.Report) (l *ledger, err error) {
	dir := filepath.Join(outcome.Home, "data", "migrate")
	path := filepath.Join(dir, outcome.Product+"-"+digest(outcome.Source)[:8])
	l = &ledger{marks: map[string]string{}, elsewhere: map[string]string{}}
	others, _ := fs.Glob(os.DirFS(dir), outcome.Product+"-*") // The pattern is valid.
	for _, name := range others {
		if _, err := readMarks(filepath.Join(dir, name), l.elsewhere); err != nil {
			return nil, err
		}
	}
	if outcome.DryRun {
		_, err := readMarks(path, l.marks)
		return l, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	l.lock = flock.New(filepath.Join(dir, ".lock"))
	if alone, err := l.lock.TryLock(); !alone {
		return nil, errors.Join(errors.New("another `host migrate` is running for this home; wait for it to end"), err)
	}
	if err := l.reopen(path); err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// reopen drops a line that a crash has cut short, and goes on from there.
func (l *ledger) reopen(path string) error {
	whole, err := readMarks(path, l.marks)
	if err != nil {
		return err
	}
	if l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return err
	}
	_, err = l.file.Seek(whole, 0)
	if err = errors.Join(err, l.file.Truncate(whole)); err == nil && whole == 0 {
		_, err = fmt.Fprintf(l.file, ledgerHead, ledgerFormat)
	}
	return err
}

// readMarks gives the length of the file's whole lines.
func readMarks(path string, marks map[string]string) (whole int64, err error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	text := string(data)
	text = text[:strings.LastIndexByte(text, '\n')+1]
	var format int
	_, _ = fmt.Sscanf(text, ledgerHead, &format) // A new file has none.
	if err := stored.Check(format, ledgerFormat); err != nil {
		return 0, fmt.Errorf("%s can't be used: %w", path, err)
	}
	for line := range strings.Lines(text) {
		entry, mark, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		marks[entry] = mark
	}
	return int64(len(text)), nil
}

func (l *ledger) recall(entry string) string {
	if mark, noted := l.marks[entry]; noted {
		return mark
	}
	return l.elsewhere[entry]
}

func (l *ledger) note(entry, mark string) error {
	if l.marks[entry] == mark {
		return nil
	}
	if l.marks[entry] = mark; l.file == nil {
		return nil
	}
	_, err := l.file.WriteString(entry + " " + mark + "\n")
	return err
}

func (l *ledger) close() (err error) {
	if l.file != nil {
		err = errors.Join(l.file.Sync(), l.file.Close())
	}
	if l.lock != nil {
		err = errors.Join(err, l.lock.Close())
	}
	return err
}
