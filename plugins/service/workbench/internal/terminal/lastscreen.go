package terminal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
)

// screenName has the rows that hadn't scrolled off yet, after a line with the number of the first. It outlasts its terminal only by a crash.
const screenName = "screen.log"

// save writes out all rows, with those on the screen.
func (h *history) save(shown []byte) error {
	if err := errors.Join(h.putBack(), h.flush()); err != nil {
		return err
	}
	return h.replace(screenName, bytes.NewReader(fmt.Appendf(nil, "%d\n%s", h.end, shown)))
}

// recoverScreen adds those of the saved rows that didn't scroll off afterwards.
func (h *history) recoverScreen() error {
	file, err := h.folder.Open(screenName, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	saved, err := io.ReadAll(io.LimitReader(file, maxRead))
	if err != nil {
		return err
	}
	first, rows, _ := bytes.Cut(saved[:bytes.LastIndexByte(saved, '\n')+1], []byte("\n"))
	number, _ := strconv.ParseInt(string(first), 10, 64) // Damaged, it counts as old.
	for ; number < h.end && len(rows) > 0; number++ {
		_, rows, _ = bytes.Cut(rows, []byte("\n"))
	}
	if err := errors.Join(h.addAll(rows), h.flush()); err != nil {
		return err
	}
	return h.forgetScreen()
}

func (h *history) forgetScreen() error {
	if err := h.folder.Remove(screenName); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
