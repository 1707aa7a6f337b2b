package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/reef/reef/sdk"
)

// result is what an action has to show.
type result struct {
	text  string
	image []byte
	// notes follow the text, or the error, and are never cut.
	notes []string
}

func (s *skill) browse(ctx context.Context, call *sdk.Call, r request) (string, error) {
	if err := r.check(); err != nil {
		return "", err
	}
	if r.is("open") {
		u, err := s.guard.Check(string(r.URL))
		if err != nil {
			return "", err
		}
		r.URL = sdk.URL(u.String())
	}
	found, _ := s.people.LoadOrStore(call.Caller, newPerson(s))
	out, err := found.(*person).serve(ctx, call, &r)
	if err == nil && out.image != nil {
		out.text, err = present(call, out.image, r.Path)
	}
	notes := strings.Join(out.notes, "\n")
	if err != nil {
		return "", errors.New(strings.TrimSpace(sdk.ErrorText(err) + "\n" + notes))
	}
	if !r.is("snapshot", "get_text", "find") {
		r.Offset = 0
	}
	text, err := part(out.text, r.Offset, call.MaxOutput-len(notes))
	return strings.TrimSpace(cmp.Or(text, "(no text)") + "\n" + notes), err
}

// part returns what fits in room of the text from an offset, in whole lines where it can, and says how to go on.
func part(text string, offset, room int) (string, error) {
	const forNote, least = 80, 100
	if offset > 0 && offset >= len(text) {
		return "", fmt.Errorf("offset %d is past the end, which is at %d", offset, len(text))
	}
	for offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	room = max(room-forNote, least)
	end := offset + room
	if end >= len(text) {
		return text[offset:], nil
	}
	if line := strings.LastIndexByte(text[offset:end], '\n'); line >= room/2 {
		end = offset + line + 1
	}
	for end > offset+1 && !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s\n[%d of %d bytes; continue with offset %[2]d]", text[offset:end], end, len(text)), nil
}
