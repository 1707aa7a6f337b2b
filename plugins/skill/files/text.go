package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reef/reef/sdk"
)

const (
	// maxHeld is the most of one file that a tool holds in memory.
	maxHeld = 32 << 20
	// sniffed is how much of a file decides whether it is binary, as in git.
	sniffed    = 8000
	bufferSize = 64 << 10
)

var (
	errBinary   = errors.New("it is a binary file")
	errTooLarge = errors.New("it is over the limit of 32 MiB")
)

// decoded reads r without its byte order mark, and as UTF-8 if the mark says UTF-16.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func isBinary(text []byte) bool { return bytes.IndexByte(text[:min(len(text), sniffed)], 0) >= 0 }

// readAll fails with errTooLarge rather than hold more than maxHeld bytes.
func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxHeld+1))
	if len(data) > maxHeld {
		return nil, errTooLarge
	}
	return data, err
}

// lineReader reads lines of any length in bounded memory.
type lineReader struct {
	*bufio.Reader
	// number is that of the line read last, from 1.
	number int
	kept   []byte
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{Reader: bufio.NewReaderSize(r, bufferSize)}
}

// next returns at most keep bytes of the next line with its ending, valid until the next call, and the line's full size.
func (r *lineReader) next(ctx context.Context, keep int) (line []byte, size int, err error) {
	r.kept = r.kept[:0]
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		if ctx.Err() != nil {
			return nil, 0, context.Cause(ctx)
		}
		var part []byte
		part, err = r.ReadSlice('\n')
		size += len(part)
		r.kept = append(r.kept, part[:min(len(part), keep-len(r.kept))]...)
	}
	if err != nil && (size == 0 || !errors.Is(err, io.EOF)) {
		return nil, 0, err
	}
	r.number++
	return r.kept, size, nil
}

// skipTo makes the line with this number the next one.
func (r *lineReader) skipTo(ctx context.Context, number int) error {
	for r.number < number-1 {
		if _, _, err := r.next(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

func (r *lineReader) atEnd() bool {
	_, err := r.Peek(1)
	return errors.Is(err, io.EOF)
}

// valid marks bytes that aren't UTF-8. It comes before measuring output, because the mark is longer than they are.
func valid(text []byte) []byte { return bytes.ToValidUTF8(text, []byte("\uFFFD")) }

func withoutEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// room is how many bytes of content fit in a result beside its closing note.
func room(call *sdk.Call) int {
	const note, least = 256, 64
	return max(cmp.Or(call.MaxOutput, maxHeld)-note, least)
}
