package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/journal"
	"github.com/reef/reef/proto/reefv1"
)

// ImportSession stores the remarks that follow what a session holds, all or none.
func (s *Service) ImportSession(ctx context.Context, req *reefv1.SessionImport) (*reefv1.SessionImported, error) {
	return withCore(s, func(c *core) (*reefv1.SessionImported, error) {
		if err := checkSessionName(req.GetName()); err != nil {
			return nil, err
		}
		unlock, err := s.turns.Lock(ctx, req.GetName(), func() {})
		if err != nil {
			return nil, err
		}
		defer unlock()
		held, err := s.heldRemarks(req)
		imported := &reefv1.SessionImported{Added: uint32(len(req.GetRemarks()) - held)}
		if err != nil || imported.GetAdded() == 0 || req.GetPreview() {
			return imported, err
		}
		return imported, s.journal.Update(func(tx *journal.Tx) error { return s.appendRemarks(tx, c, req, held) })
	})
}

// heldRemarks counts those that the session starts with.
func (s *Service) heldRemarks(req *reefv1.SessionImport) (held int, err error) {
	remarks, same := req.GetRemarks(), true
	err = s.journal.View(func(tx *journal.Tx) error {
		return tx.Transcript(req.GetName(), 0, func(line journal.Line) bool {
			if held == len(remarks) {
				return false
			}
			same = s.Mask(line.GetText()) == s.Mask(remarks[held].GetText()) // A secret may have been configured since.
			held++
			return same
		})
	})
	if !same {
		err = codedError{codes.AlreadyExists, fmt.Sprintf("the session %q holds other messages", req.GetName())}
	}
	return held, err
}

func (s *Service) appendRemarks(tx *journal.Tx, c *core, req *reefv1.SessionImport, held int) error {
	name, then := req.GetName(), tx
	for i, remark := range req.GetRemarks()[held:] {
		message := &reefv1.Message{Role: reefv1.Role_ROLE_USER, Text: s.Mask(remark.GetText())}
		if remark.GetFromAgent() {
			message.Role = reefv1.Role_ROLE_ASSISTANT
		}
		then = tx.Backdate(time.Unix(remark.GetTime(), 0))
		if _, err := then.Append(name, journal.Entry{Message: message, Seq: int64(held + i + 1)}); err != nil {
			return err
		}
	}
	head := recentTurns(req.GetRemarks(), c.config.Agent.MaxHistoryMessages/2, c.config.Agent.MaxInputLength)
	err := then.SaveWindow(name, journal.Window{Head: head, Start: head})
	if title := clip.Line(req.GetTitle(), longestTitle); title != "" && held == 0 {
		err = errors.Join(err, labels.Put(tx, name, label{Title: title}, journal.Forever))
	}
	return err
}

// recentTurns is the number of the remark from which the model sees them. The first reply isn't to wait for a summary of years.
func recentTurns(remarks []*reefv1.Remark, most, bytes int) (head int64) {
	head = int64(len(remarks) + 1)
	for i, remark := range slices.Backward(remarks) {
		if bytes -= len(remark.GetText()); bytes < 0 || len(remarks)-i > most {
			break
		} else if !remark.GetFromAgent() {
			head = int64(i + 1)
		}
	}
	return head
}
