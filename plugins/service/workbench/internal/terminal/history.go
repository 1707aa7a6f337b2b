package terminal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	// logName has the rows that have scrolled off. indexName has the number of its first row, a 0, and the offset of each row's end.
	logName, indexName = "history.log", "history.idx"

	// keptRows can be read, and the oldest go trimmedRows at a time. The files are cut when they hold twice that, or maxBytes.
	keptRows, trimmedRows = 200_000, 20_000
	maxBytes              = 64 << 20
	// maxRead is more than a page of the widest rows with a colour in each cell.
	maxRead = 32 << 20
	// A page that joins gets recentRows, or fewer if they have more than recentBytes.
	recentRows, recentBytes = 1000, 512 << 10

	word      = 8
	appending = os.O_RDWR | os.O_CREATE | os.O_APPEND
)

// history is a terminal's rows in its archive. A row's number never changes.
type history struct {
	openFolder func() (bench.Folder, error)
	folder     bench.Folder
	log, index *os.File
	rows, ends *bufio.Writer
	// The files hold the rows from base up to end, in size bytes.
	base, end, size int64
	// cleared is the first row that a page is to show.
	cleared int64
	// err is the first failure to write, after which no more is written.
	err error
}

// openHistory mends what a crash has left.
func openHistory(openFolder func() (bench.Folder, error)) (*history, error) {
	folder, err := openFolder()
	if err != nil {
		return nil, err
	}
	h := &history{openFolder: openFolder, folder: folder}
	if err = h.open(); err == nil {
		err = h.recoverScreen()
	}
	if err != nil {
		return nil, archive.Unavailable(errors.Join(err, h.closeFiles(), h.folder.Close()))
	}
	return h, nil
}

func (h *history) open() (err error) {
	if h.log, err = h.folder.Open(logName, appending); err != nil {
		return err
	}
	if h.index, err = h.folder.Open(indexName, appending); err != nil {
		return err
	}
	h.rows, h.ends = bufio.NewWriterSize(h.log, 32<<10), bufio.NewWriterSize(h.index, 32<<10)
	if h.size, err = h.log.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	length, err := h.index.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	h.base = max(0, min(h.word(0), 1<<50))
	h.end = h.base + length/word - 2
	if length%word != 0 || h.end < h.base || h.offset(h.end) != h.size {
		return h.reindex()
	}
	return nil
}

// word is -1 where the index has none.
func (h *history) word(n int64) int64 {
	var value int64
	if binary.Read(io.NewSectionReader(h.index, n*word, word), binary.BigEndian, &value) != nil {
		return -1
	}
	return value
}

func (h *history) offset(row int64) int64 { return h.word(row - h.base + 1) }

func (h *history) putWord(value int64) error {
	_, err := h.ends.Write(binary.BigEndian.AppendUint64(h.ends.AvailableBuffer(), uint64(value)))
	return err
}

// reindex reads the log through, and drops a last row that is torn.
func (h *history) reindex() error {
	if err := errors.Join(h.index.Truncate(0), h.putWord(h.base), h.putWord(0)); err != nil {
		return err
	}
	log := bufio.NewReaderSize(io.NewSectionReader(h.log, 0, 2*maxBytes), 128<<10)
	for h.end, h.size = h.base, 0; h.end-h.base < 2*keptRows; h.end++ {
		row, err := log.ReadSlice('\n')
		if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		h.size += int64(len(row))
		if err := errors.Join(err, h.putWord(h.size)); err != nil {
			return err
		}
	}
	return errors.Join(h.log.Truncate(h.size), h.flush())
}

// first is the oldest row that can be read.
func (h *history) first() int64 {
	return max(h.base, (h.end-keptRows+trimmedRows-1)/trimmedRows*trimmedRows)
}

func (h *history) add(row []byte) error {
	if h.err != nil {
		return h.err
	}
	h.end, h.size = h.end+1, h.size+int64(len(row))
	if _, h.err = h.rows.Write(row); h.err == nil {
		h.err = h.putWord(h.size)
	}
	if h.err == nil && (h.end-h.base >= 2*keptRows || h.size >= maxBytes) {
		h.err = h.cut()
	}
	return h.err
}

func (h *history) addAll(rows []byte) error {
	for row := range bytes.Lines(rows) {
		if err := h.add(row); err != nil {
			return err
		}
	}
	return nil
}

func (h *history) clear() { h.cleared = h.end }

func (h *history) flush() error { return errors.Join(h.rows.Flush(), h.ends.Flush()) }

// since moves a row forward until those from it to the end have at most so many bytes.
func (h *history) since(row, limit int64) int64 {
	for row < h.end && h.size-h.offset(row) > limit {
		row += (h.end-row)/8 + 1
	}
	return row
}

// cut drops the older half. A crash in the middle costs the index, and no row.
func (h *history) cut() error {
	if err := errors.Join(h.putBack(), h.flush()); err != nil {
		return err
	}
	from := h.since(h.first(), maxBytes/2)
	if err := h.replace(logName, io.NewSectionReader(h.log, h.offset(from), maxBytes)); err != nil {
		return err
	}
	if err := errors.Join(h.index.Truncate(0), h.putWord(from), h.flush(), h.closeFiles()); err != nil {
		return err
	}
	return h.open()
}

func (h *history) replace(name string, content io.Reader) error {
	draft := name + ".new"
	file, err := h.folder.Open(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, h.folder.Remove(draft))
	}
	return h.folder.Rename(draft, name)
}

// read gives the rows from one up to another, both between first and end.
func (h *history) read(from, to int64) ([]byte, error) {
	if err := h.flush(); err != nil {
		return nil, err
	}
	start, end := h.offset(from), h.offset(to)
	if start < 0 || end < start || end-start > maxRead {
		return nil, errors.Join(fmt.Errorf("%s was damaged, and has been made anew", indexName), h.reindex())
	}
	rows := make([]byte, end-start)
	_, err := h.log.ReadAt(rows, start)
	return rows, err
}

func (h *history) recent() ([]byte, error) {
	if err := h.flush(); err != nil {
		return nil, err
	}
	return h.read(h.since(min(h.end, max(h.first(), h.cleared, h.end-recentRows)), recentBytes), h.end)
}

func (h *history) closeFiles() (err error) {
	for _, file := range []*os.File{h.log, h.index} {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}

func (h *history) close() error {
	err := errors.Join(h.err, h.flush(), h.closeFiles())
	if err == nil {
		err = h.forgetScreen()
	}
	return errors.Join(err, h.folder.Close())
}
