package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/reefv1"
)

const pageSize = 100

// place is where a session stands in the list. As a cursor, it holds while others come and go.
type place struct {
	updated int64
	name    string
}

const cursorFormat = "%d:%q"

func placeOf(s *reefv1.Session) place {
	updated, _ := time.Parse(time.RFC3339, s.GetUpdated()) // One without a time is last.
	return place{updated.Unix(), s.GetName()}
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(other.updated, p.updated), strings.Compare(p.name, other.name))
}

// ListSessions lists the conversations that have begun, the newest first. One that has no folder is the workspace's.
func (a *agent) ListSessions(ctx context.Context, req acp.ListSessionsRequest) (none acp.ListSessionsResponse, _ error) {
	if err := a.admit(ctx); err != nil {
		return none, failure(err)
	}
	state, err := a.control.GetStatus(ctx, &reefv1.Empty{})
	if err != nil {
		return none, failure(err)
	}
	list, err := a.control.ListSessions(ctx, &reefv1.SessionQuery{})
	if err != nil {
		return none, failure(err)
	}
	for _, s := range list.GetSessions() {
		s.Folder = cmp.Or(s.GetFolder(), state.GetWorkspace())
	}
	// An editor makes a session each time that its panel is opened.
	return page(slices.DeleteFunc(list.GetSessions(), func(s *reefv1.Session) bool { return s.GetMessages() == 0 && !s.GetRunning() }), req)
}

func page(all []*reefv1.Session, req acp.ListSessionsRequest) (acp.ListSessionsResponse, error) {
	result := acp.ListSessionsResponse{Sessions: []acp.SessionInfo{}}
	if req.Cwd != nil {
		folder, err := folderOf(*req.Cwd)
		if err != nil {
			return result, err
		}
		all = slices.DeleteFunc(all, func(s *reefv1.Session) bool { return s.GetFolder() != folder })
	}
	if req.Cursor != nil {
		var last place
		if _, err := fmt.Sscanf(*req.Cursor, cursorFormat, &last.updated, &last.name); err != nil {
			return result, invalid("the cursor is not one that session/list gave")
		}
		all = slices.DeleteFunc(all, func(s *reefv1.Session) bool { return placeOf(s).compare(last) <= 0 })
	}
	slices.SortFunc(all, func(a, b *reefv1.Session) int { return placeOf(a).compare(placeOf(b)) })
	if len(all) > pageSize {
		all = all[:pageSize]
		last := placeOf(all[pageSize-1])
		result.NextCursor = new(fmt.Sprintf(cursorFormat, last.updated, last.name))
	}
	for _, s := range all {
		info := acp.SessionInfo{SessionId: acp.SessionId(s.GetName()), Cwd: s.GetFolder(), UpdatedAt: new(s.GetUpdated())}
		if s.GetTitle() != "" {
			info.Title = new(s.GetTitle())
		}
		result.Sessions = append(result.Sessions, info)
	}
	return result, nil
}
