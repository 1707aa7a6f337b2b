package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/reef/reef/plugins/internal/clip"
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
	text, err := clip.Page(out.text, r.Offset, call.MaxOutput-len(notes))
	return strings.TrimSpace(cmp.Or(text, "(no text)") + "\n" + notes), err
}
