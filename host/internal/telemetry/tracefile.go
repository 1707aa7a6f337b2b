package telemetry

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/stored"
	"github.com/reef/reef/proto/system"
)

// maxTraceSize is where any trace loses its older half.
const maxTraceSize = 256 << 20

// traceFile has a span on each line, as JSON. The processes that share it lock the file itself.
type traceFile struct {
	path string
	// keep is how many lines stay, or zero for all.
	keep int
}

// traceWriter is one process's part in a trace file.
type traceWriter struct {
	// untrimmed counts the lines that it has added since it last trimmed the file.
	untrimmed int
}

// write adds spans. Trimming rewrites the file, so it waits for the last write, or until a quarter more has come.
func (w *traceWriter) write(to traceFile, spans []*reefv1.Span, last bool) error {
	w.untrimmed += len(spans)
	trim := to.keep > 0 && (w.untrimmed > to.keep/4 || last && w.untrimmed > 0)
	if len(spans) == 0 && !trim {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to.path), 0o700); err != nil {
		return err
	}
	file, size, err := openTrace(to.path, os.O_RDWR|os.O_CREATE, system.Exclusive)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Chmod(0o600); err != nil {
		return err
	}
	if size, err = appendSpans(file, size, spans); err != nil || !trim && size <= maxTraceSize {
		return err
	}
	w.untrimmed = 0
	return keepLast(file, size, cmp.Or(to.keep, math.MaxInt))
}

// openTrace holds a lock until the file is closed. It refuses a file that is plainly something else.
func openTrace(path string, flags int, lock system.LockMode) (file *os.File, size int64, err error) {
	if file, err = system.OpenNoFollow(path, flags, 0o600); err != nil {
		return nil, 0, err
	}
	err = system.Lock(file, lock)
	info, statErr := file.Stat()
	if err = errors.Join(err, statErr); err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && byteAt(file, 0) != '{') {
		err = fmt.Errorf("%s holds something other than a trace", path)
	} else if err == nil {
		err = checkTraceFormat(file)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// CheckTrace says why a file can't be read as a trace.
func CheckTrace(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return checkTraceFormat(file)
}

// checkTraceFormat reads the first line, which in a later format than the first starts with the key "format".
func checkTraceFormat(file *os.File) error {
	format := 1
	_, _ = fmt.Fscanf(bufio.NewReader(io.NewSectionReader(file, 0, 32)), `{"format":%d`, &format)
	if err := stored.Check(format, 1); err != nil {
		return fmt.Errorf("%s can't be used: %w", file.Name(), err)
	}
	return nil
}

func byteAt(file *os.File, offset int64) byte {
	var one [1]byte
	_, _ = file.ReadAt(one[:], offset) // Zero is neither of the bytes that callers look for.
	return one[0]
}

func appendSpans(file *os.File, size int64, spans []*reefv1.Span) (newSize int64, err error) {
	var lines []byte
	if size > 0 && byteAt(file, size-1) != '\n' { // A writer was killed in the middle of a line.
		lines = append(lines, '\n')
	}
	for _, span := range spans {
		if lines, err = (protojson.MarshalOptions{UseProtoNames: true}).MarshalAppend(lines, span); err != nil {
			return size, err
		}
		lines = append(lines, '\n')
	}
	_, err = file.WriteAt(lines, size)
	return size + int64(len(lines)), err
}

// keepLast works in place. A copy beside the file would be neither locked nor out of the tools' reach.
func keepLast(file *os.File, size int64, lines int) error {
	var start int64
	err := backward(file, size, func(offset int64, _ []byte) bool {
		start, lines = offset, lines-1
		return lines > 0 && size-start < maxTraceSize/2
	})
	if err != nil || start == 0 {
		return err
	}
	if _, err := io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(file, start, size-start)); err != nil {
		return err
	}
	return file.Truncate(size - start)
}

// backward visits the lines of a file that aren't empty, from the last, until visit returns false.
func backward(file io.ReaderAt, size int64, visit func(offset int64, line []byte) bool) error {
	const block = 64 << 10
	var held []byte // What has been read, from offset on, and not yet visited.
	for offset := size; offset > 0 || len(held) > 0; {
		start := bytes.LastIndexByte(held, '\n') + 1
		if start == 0 && offset > 0 {
			more := make([]byte, min(offset, int64(max(block, len(held)))))
			offset -= int64(len(more))
			if _, err := file.ReadAt(more, offset); err != nil {
				return err
			}
			held = append(more, held...) //nolint:makezero // It has just been filled.
			continue
		}
		if line := held[start:]; len(line) > 0 && !visit(offset+int64(start), line) {
			break
		}
		held = held[:max(0, start-1)]
	}
	return nil
}
