package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/dispatch"
	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/host/internal/transcript"
	"github.com/reef/reef/proto/reefv1"
)

// A page of a transcript ends at this many lines, or past this many bytes.
const pageLines, pageBytes = 500, 4 << 20

const longestTitle, longestFolder = 200, 4096

// labels holds what clients have said of sessions, by name.
const labels journal.Facts[label] = "session"

type label struct{ Title, Folder string }

// ListSessions lists the conversations, the newest first.
func (s *Service) ListSessions(_ context.Context, query *reefv1.SessionQuery) (*reefv1.SessionList, error) {
	return withCore(s, func(c *core) (*reefv1.SessionList, error) {
		list := &reefv1.SessionList{}
		return list, s.viewLatest(func(tx *journal.Tx) error {
			all, err := listings(tx, query)
			for _, one := range all {
				session, failure := s.describeSession(tx, c, one)
				list.Sessions, err = append(list.Sessions, session), errors.Join(err, failure)
			}
			return err
		})
	})
}

func listings(tx *journal.Tx, query *reefv1.SessionQuery) ([]journal.Listing, error) {
	if query.GetName() == "" {
		return tx.Conversations(cmp.Or(int(query.GetLimit()), -1))
	}
	one, err := tx.Listing(query.GetName())
	if one.Name == "" {
		return nil, err
	}
	return []journal.Listing{one}, err
}

func (s *Service) describeSession(tx *journal.Tx, c *core, one journal.Listing) (*reefv1.Session, error) {
	given, _, err := labels.Get(tx, one.Name)
	session := &reefv1.Session{
		Name: one.Name, Updated: transcript.Time(one.UpdatedAt, c.config.Zone), Messages: uint32(one.Messages),
		Title: s.Mask(given.Title), Folder: given.Folder, Running: s.broadcasts.Running(one.Name),
	}
	if err != nil || given.Title != "" {
		return session, err
	}
	return session, tx.Transcript(one.Name, 0, func(first journal.Line) bool {
		session.Title = clip.Line(s.Mask(transcript.WithFileNames(transcript.Said(first.GetText()))), 60)
		return false
	})
}

func checkSessionName(name string) error {
	if name == "" {
		return errors.New("a session needs a name")
	}
	return dispatch.CheckSessionName(name)
}

// SaveSession creates a session, or gives one a title or a folder.
func (s *Service) SaveSession(_ context.Context, session *reefv1.Session) (*reefv1.Session, error) {
	return withCore(s, func(c *core) (saved *reefv1.Session, err error) {
		name, folder := session.GetName(), session.GetFolder()
		switch err := checkSessionName(name); {
		case err != nil:
			return nil, err
		case folder != "" && (!filepath.IsAbs(folder) || len(folder) > longestFolder):
			return nil, errors.New("a session's folder must be an absolute path")
		}
		err = s.journal.Update(func(tx *journal.Tx) error {
			given, _, err := labels.Get(tx, name)
			given.Title, given.Folder = cmp.Or(clip.Line(session.GetTitle(), longestTitle), given.Title), cmp.Or(folder, given.Folder)
			if err = errors.Join(err, tx.CreateConversation(name), labels.Put(tx, name, given, journal.Forever)); err != nil {
				return err
			}
			one, err := tx.Listing(name)
			if err == nil {
				saved, err = s.describeSession(tx, c, one)
			}
			return err
		})
		return saved, err
	})
}

// ReadSession gives a page of a transcript, or the matches of a search.
func (s *Service) ReadSession(_ context.Context, query *reefv1.SessionQuery) (*reefv1.Transcript, error) {
	return withCore(s, func(c *core) (*reefv1.Transcript, error) {
		name, limit := query.GetName(), int(min(cmp.Or(query.GetLimit(), pageLines), pageLines))
		if name != "" || query.GetSearch() == "" {
			if err := s.findSession(name); err != nil {
				return nil, err
			}
		}
		if query.GetSearch() != "" {
			return s.searchSessions(c, name, query.GetSearch(), limit)
		}
		page, size := &reefv1.Transcript{}, 0
		return page, s.journal.View(func(tx *journal.Tx) error {
			return tx.Transcript(name, int64(query.GetAfter()), func(line journal.Line) bool {
				line.Text, line.Opaque = s.Mask(line.GetText()), nil // A secret may have been configured since.
				shown := transcript.Line(name, line, c.config.Zone)
				if line.GetRole() == reefv1.Role_ROLE_USER {
					shown.Said = transcript.Said(line.GetText())
				}
				page.Lines, size = append(page.Lines, shown), size+proto.Size(shown)
				return len(page.GetLines()) < limit && size < pageBytes
			})
		})
	})
}

func (s *Service) searchSessions(c *core, name, words string, limit int) (*reefv1.Transcript, error) {
	search, err := transcript.NewSearch(words, limit, c.config.Zone)
	if err != nil {
		return nil, err
	}
	err = s.journal.View(func(tx *journal.Tx) error {
		all, err := tx.Conversations(-1)
		for _, one := range all {
			if err == nil && cmp.Or(name, one.Name) == one.Name {
				err = search.In(tx, one.Name, math.MaxInt64)
			}
		}
		return err
	})
	for _, line := range search.Found {
		line.Excerpt = s.Mask(line.GetExcerpt())
	}
	return &reefv1.Transcript{Lines: search.Found}, err
}

// viewLatest also sees a session whose first turn has only just begun.
func (s *Service) viewLatest(read func(*journal.Tx) error) error {
	_ = s.journal.Sync() // If the disk is full, what it has can still be read.
	return s.journal.View(read)
}

func (s *Service) findSession(name string) error {
	var found bool
	err := s.viewLatest(func(tx *journal.Tx) (err error) {
		found, err = tx.HasConversation(name)
		return err
	})
	if err == nil && !found {
		err = codedError{codes.NotFound, fmt.Sprintf("there is no session %q; see `host sessions list`", name)}
	}
	return err
}

// DeleteSession stops a conversation's turns, and deletes it with what was approved for it alone.
func (s *Service) DeleteSession(ctx context.Context, query *reefv1.SessionQuery) (*reefv1.Empty, error) {
	if err := s.findSession(query.GetName()); err != nil {
		return nil, s.public(err)
	} else if _, err := s.StopTurn(ctx, query); err != nil {
		return nil, err
	}
	unlock, err := s.turns.Lock(ctx, query.GetName(), func() {})
	if err != nil {
		return nil, err
	}
	defer unlock()
	return &reefv1.Empty{}, s.journal.Update(func(tx *journal.Tx) error {
		return errors.Join(tx.ForgetConversation(query.GetName()), labels.Delete(tx, query.GetName()), gate.RevokeIn(tx, query.GetName()))
	})
}
