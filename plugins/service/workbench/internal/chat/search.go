package chat

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
)

const (
	maxQuery = 200
	maxHits  = 100
	// hitsEach is for a search of all chats.
	hitsEach = 3
	// maxSearched is how much one search reads, from the newest on.
	maxSearched = 128 << 20
	// around is how much of a hit's text is shown on each side, in characters.
	around = 60
)

type hit struct {
	Session string `json:"session"`
	At      int64  `json:"at"`
	Kind    string `json:"kind"`
	// Parts are the text before the match, the match, and the text after it.
	Parts [3]string `json:"parts"`
}

type search struct {
	Hits []hit `json:"hits"`
	// Partial says that a limit was reached, or that a chat's folder couldn't be read.
	Partial bool `json:"partial"`

	query string
	read  int64
}

func newSearch(call *bench.Call) (*search, error) {
	query := strings.TrimSpace(call.Request.URL.Query().Get("q"))
	if query == "" || utf8.RuneCountInString(query) > maxQuery {
		return nil, bench.Refuse(http.StatusBadRequest, "validation", "a search is for 1 to %d characters", maxQuery)
	}
	return &search{Hits: []hit{}, query: lower(query)}, nil
}

// lower keeps the number of characters.
func lower(text string) string { return strings.Map(unicode.ToLower, text) }

func (c *chat) serveSearch(call *bench.Call) error {
	s, err := newSearch(call)
	if err == nil {
		err = s.look(call.Request.Context(), c.chats, c.session, maxHits)
	}
	if err != nil {
		return err
	}
	return call.Reply(s)
}

func (cs *Chats) serveSearch(call *bench.Call) error {
	s, err := newSearch(call)
	if err != nil {
		return err
	}
	ctx := call.Request.Context()
	ids, err := store.Column[string](ctx, cs.DB, "SELECT id FROM chats JOIN sessions ON id = session WHERE owner = ? ORDER BY updated_at DESC", call.User.ID)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if s.spent(ctx) {
			break
		}
		session, err := cs.Sessions.Get(ctx, call.User.ID, id)
		if err != nil || s.look(ctx, cs, session, hitsEach) != nil {
			s.Partial = true
		}
	}
	return call.Reply(s)
}

func (s *search) spent(ctx context.Context) bool {
	spent := len(s.Hits) >= maxHits || s.read >= maxSearched || ctx.Err() != nil
	s.Partial = s.Partial || spent
	return spent
}

// look goes through one chat, from its end.
func (s *search) look(ctx context.Context, cs *Chats, session bench.Session, most int) error {
	log, err := cs.openLog(session, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return err
	}
	most += len(s.Hits)
	tools := map[string]bool{}
	for end := info.Size(); end > 0 && len(s.Hits) < most && !s.spent(ctx); {
		p, err := readBefore(log, end, false)
		if err != nil {
			return err
		}
		s.read, end = s.read+end-p.From, p.From
		for _, e := range slices.Backward(p.Events) {
			if e.Kind == kindUser {
				clear(tools)
			} else if e.Tool != nil && !tools[e.Tool.ID] { // Its last entry has it all.
				tools[e.Tool.ID], e.Text = true, e.Tool.Title+"\n"+e.Tool.Output
			}
			if parts, found := s.match(e.Text); found && len(s.Hits) < most {
				s.Hits = append(s.Hits, hit{session.ID, e.At, e.Kind, parts})
			}
		}
	}
	s.spent(ctx)
	return nil
}

func (s *search) match(text string) (parts [3]string, found bool) {
	before, _, found := strings.Cut(lower(text), s.query)
	if !found {
		return parts, false
	}
	all, from := []rune(text), utf8.RuneCountInString(before)
	to := from + utf8.RuneCountInString(s.query)
	return [3]string{string(all[max(0, from-around):from]), string(all[from:to]), string(all[to:min(len(all), to+around)])}, true
}
