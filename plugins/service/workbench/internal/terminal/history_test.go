package terminal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// opener opens one session's history again and again.
func opener(t *testing.T) func() *history {
	root, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	return func() *history {
		h, err := openHistory(func() (bench.Folder, error) { return archive.Open(bench.Session{ID: "one", Root: root}, bench.Records) })
		testkit.Must(t, err)
		return h
	}
}

func TestHistoryKeepsTheNewestRowsByTheirNumbers(t *testing.T) {
	t.Parallel()
	open := opener(t)
	h := open()
	for n := range 430_000 {
		if err := h.add(fmt.Appendf(nil, "%d\n", n)); err != nil {
			t.Fatal(err)
		}
	}
	testkit.Must(t, h.close())
	h = open()
	defer h.close()
	rows, err := h.read(h.first(), h.first()+2)
	if string(rows) != "240000\n240001\n" || h.end != 430_000 || h.base != 200_000 {
		t.Errorf("it has %q (%v), in a file of the rows from %d to %d", rows, err, h.base, h.end)
	}
}

func TestHistoryOfLongRowsIsBounded(t *testing.T) {
	t.Parallel()
	h := opener(t)()
	defer h.close()
	row := append(bytes.Repeat([]byte("x"), 32<<10-1), '\n')
	for range maxBytes/len(row) + 10 {
		testkit.Must(t, h.add(row))
	}
	recent, err := h.recent()
	if err != nil || h.size > maxBytes*3/4 || len(recent) > recentBytes || len(recent) == 0 {
		t.Errorf("it holds %d bytes, and gives a page %d (%v)", h.size, len(recent), err)
	}
}

func TestHistoryAfterACrash(t *testing.T) {
	t.Parallel()
	open := opener(t)
	h := open()
	testkit.Must(t, h.addAll([]byte("1\n2\n")))
	testkit.Must(t, h.save([]byte("3\n4\n5\n")))
	_, err := h.log.WriteString("3\nto") // The index has neither.
	testkit.Must(t, err)
	testkit.Must(t, h.closeFiles())
	for range 2 {
		h = open()
		if rows, err := h.recent(); string(rows) != "1\n2\n3\n4\n5\n" {
			t.Errorf("it has %q (%v)", rows, err)
		}
		index := h.folder.Path(indexName)
		testkit.Must(t, h.close())
		testkit.Must(t, os.WriteFile(index, bytes.Repeat([]byte{0xff}, 24), 0o600))
	}
}
