package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/reef/reef/plugins/internal/clip"
	"github.com/reef/reef/sdk"
)

type readArgs struct {
	Path   sdk.Path `json:"path"`
	Offset int      `json:"offset,omitempty" jsonschema:"First line, from 1"`
	Limit  int      `json:"limit,omitempty" jsonschema:"Lines"`
}

func read(ctx context.Context, call *sdk.Call, args readArgs) (string, error) {
	file, err := args.Path.Open()
	if errors.Is(err, syscall.EISDIR) {
		return list(ctx, call, args)
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines := newLineReader(decoded(file))
	switch head, err := lines.Peek(sniffed); {
	case err != nil && !errors.Is(err, io.EOF):
		return "", err
	case len(head) == 0:
		return "[empty file]", nil
	case isBinary(head):
		return "", fmt.Errorf("%s is a binary file, and file_read shows only text", args.Path)
	}
	return page(ctx, lines, args, room(call))
}

func list(ctx context.Context, call *sdk.Call, args readArgs) (string, error) {
	dir, err := args.Path.OpenDir()
	if err != nil {
		return "", err
	}
	defer dir.Close()
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return "", err
	}
	var listing strings.Builder
	for _, entry := range entries {
		if args.Path.Hides(entry.Name()) {
			continue
		}
		listing.WriteString(oneLine(entry.Name()))
		if entry.IsDir() {
			listing.WriteByte('/')
		}
		listing.WriteByte('\n')
	}
	if listing.Len() == 0 {
		return "[empty folder]", nil
	}
	return page(ctx, newLineReader(strings.NewReader(listing.String())), args, room(call))
}

// page returns as many of the lines asked for as fit in room, and says where to continue.
func page(ctx context.Context, lines *lineReader, args readArgs, room int) (string, error) {
	first := max(args.Offset, 1)
	if err := lines.skipTo(ctx, first); err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if lines.atEnd() {
		return "", fmt.Errorf("offset %d is past the end of %s, whose last line is %d", first, args.Path, lines.number)
	}
	var text []byte
	next := first
	for ; !lines.atEnd(); next++ {
		if args.Limit > 0 && next-first == args.Limit {
			return continued(text, first, next), nil
		}
		line, size, err := lines.next(ctx, room+utf8.UTFMax)
		if err != nil {
			return "", err
		}
		if line = valid(line); size <= room && len(text)+len(line) <= room {
			text = append(text, line...)
		} else if next > first {
			return continued(text, first, next), nil
		} else {
			return startOfLine(lines, line[:clip.Boundary(line, min(len(line), room))], size), nil
		}
	}
	return string(text), nil
}

func continued(text []byte, first, next int) string {
	return fmt.Sprintf("%s[lines %d-%d; continue with offset %d]", text, first, next-1, next)
}

func startOfLine(lines *lineReader, start []byte, size int) string {
	note := fmt.Sprintf("line %d is cut from %d bytes; content_search or the shell can show the rest", lines.number, size)
	if !lines.atEnd() {
		note += fmt.Sprintf("; continue with offset %d", lines.number+1)
	}
	return fmt.Sprintf("%s\n[%s]", start, note)
}
