package files

import (
	"context"
	"fmt"

	"github.com/reef/reef/plugins/internal/clip"
)

// quote reads a file again to report its matching lines and their context, as grep -n prints them.
// It fails with io.EOF if the context runs past the last line.
func (s *searcher) quote(ctx context.Context, f *scannedFile) error {
	lines := newLineReader(decoded(f.file))
	for i, hit := range f.hits {
		if s.found.results == s.found.limit {
			return errFull
		}
		from, to := max(hit.first-s.ContextBefore, lines.number+1), hit.last+s.ContextAfter
		if i+1 < len(f.hits) {
			to = min(to, f.hits[i+1].first-1)
		}
		apart := i == 0 || from > lines.number+1
		if apart && s.found.results > 0 && s.ContextBefore+s.ContextAfter > 0 {
			if err := s.found.addContext("--"); err != nil {
				return err
			}
		}
		if err := lines.skipTo(ctx, from); err != nil {
			return err
		}
		for lines.number < to {
			if err := s.quoteLine(ctx, lines, f.name, hit); err != nil {
				return err
			}
		}
	}
	if f.count > f.located {
		return errFull
	}
	return nil
}

func (s *searcher) quoteLine(ctx context.Context, lines *lineReader, name string, hit hit) error {
	line, _, err := lines.next(ctx, maxHeld)
	switch number := lines.number; {
	case err != nil:
		return err
	case number == hit.first:
		return s.found.add(fmt.Sprintf("%s:%d:%s", name, number, excerpt(line, hit.column)))
	case number > hit.first && number <= hit.last:
		return s.found.addContext(fmt.Sprintf("%s:%d:%s", name, number, excerpt(line, 0)))
	default:
		return s.found.addContext(fmt.Sprintf("%s-%d-%s", name, number, excerpt(line, 0)))
	}
}

// excerpt keeps the part of a long line that lies around a column, so that one minified file can't fill the result.
func excerpt(line []byte, column int) string {
	const width, lead = 500, 100
	line = withoutEnding(line)
	start := max(min(column-lead, len(line)-width), 0)
	end := min(start+width, len(line))
	text := string(line[clip.Boundary(line, start):clip.Boundary(line, end)])
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
