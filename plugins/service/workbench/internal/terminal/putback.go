package terminal

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// deleted reports whether the log has lost its name, as by `git clean -x`. It can still be read and written.
func (h *history) deleted() bool {
	info, err := h.log.Stat()
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0
}

// putBack copies a log that was deleted into a new archive. After a failure it can be tried again.
func (h *history) putBack() error {
	if h.err != nil || !h.deleted() {
		return h.err
	}
	folder, err := h.openFolder()
	if err != nil {
		return err
	}
	_ = h.folder.Close()
	h.folder = folder
	index, err := folder.Open(indexName, appending)
	if err != nil {
		return err
	}
	log, err := folder.Open(logName, appending|os.O_TRUNC)
	if err != nil {
		return errors.Join(err, index.Close())
	}
	if err = h.flush(); err == nil {
		_, err = io.Copy(log, io.NewSectionReader(h.log, 0, h.size))
	}
	if err != nil {
		return errors.Join(err, index.Close(), log.Close())
	}
	_ = h.closeFiles()
	h.log, h.index = log, index
	h.rows.Reset(log)
	h.ends.Reset(index)
	h.err = h.reindex()
	return h.err
}
