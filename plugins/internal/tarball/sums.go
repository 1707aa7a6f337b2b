package tarball

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
)

const (
	// sumsName is the last entry's. `sha256sum -c` reads it.
	sumsName   = "SHA256SUMS"
	bufferSize = 128 << 10
)

// sums lists the checksums of files as they pass.
type sums struct {
	list   io.Writer
	buffer []byte
	escape *strings.Replacer
}

func newSums(list io.Writer) *sums {
	return &sums{list: list, buffer: make([]byte, bufferSize), escape: strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)}
}

func (s *sums) copy(name string, to io.Writer, from io.Reader) error {
	sum := sha256.New()
	if _, err := io.CopyBuffer(io.MultiWriter(to, sum), from, s.buffer); err != nil {
		return err
	}
	return s.note(name, sum.Sum(nil))
}

func (s *sums) note(name string, sum []byte) error {
	mark, escaped := "", s.escape.Replace(name)
	if escaped != name {
		mark = `\`
	}
	_, err := fmt.Fprintf(s.list, "%s%x  %s\n", mark, sum, escaped)
	return err
}

// stoppable is a reader that ends with its context.
type stoppable struct {
	ctx    context.Context //nolint:containedctx // It lasts for one call.
	reader io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.reader.Read(p)
}
