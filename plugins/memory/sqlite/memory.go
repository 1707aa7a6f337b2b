package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/reef/reef/plugins/memory/internal/bounds"
	"github.com/reef/reef/plugins/memory/internal/keyword"
	"github.com/reef/reef/proto/reefv1"
)

const (
	coreCategory     = "core"
	autoSaveCategory = keyword.AutoSaveCategory
)

type memory struct{ db *database }

func (m *memory) Store(ctx context.Context, req *reefv1.StoreRequest) error {
	return m.StoreAll(ctx, []*reefv1.StoreRequest{req})
}

func (m *memory) StoreAll(_ context.Context, all []*reefv1.StoreRequest) error {
	lasting, terms := survivesKill, make([][]string, len(all))
	for i, req := range all {
		if err := cmp.Or(bounds.Check(req.GetScope(), req.GetEntry()), checkEmbedding(req.GetEmbedding())); err != nil {
			return err
		}
		if req.GetEntry().GetCategory() != autoSaveCategory || len(all) > 1 {
			lasting = survivesPowerLoss
		}
		terms[i] = keyword.EntryTerms(req.GetEntry())
	}
	return m.db.write(lasting, func() error {
		for i, req := range all {
			if _, err := m.remove(req.GetScope(), req.GetEntry().GetKey()); err != nil {
				return err
			} else if err := m.insert(req, terms[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *memory) Forget(_ context.Context, req *reefv1.ForgetRequest) (found bool, err error) {
	err = m.db.erase(func() error {
		found, err = m.remove(req.GetScope(), req.GetKey())
		return err
	})
	return found, err
}

func (m *memory) List(_ context.Context, req *reefv1.ListRequest) (entries []*reefv1.Entry, err error) {
	limit, err := bounds.Limit(req.GetLimit(), bounds.Listed)
	if err != nil {
		return nil, err
	}
	return m.entries("scope = ? AND ? IN ('', category) ORDER BY updated_at DESC, id DESC LIMIT ? OFFSET ?",
		req.GetScope(), req.GetCategory(), limit, req.GetOffset())
}

func (m *memory) Get(_ context.Context, scope, key string) (*reefv1.Entry, error) {
	entries, err := m.entries("scope = ? AND key = ?", scope, key)
	return cmp.Or(entries...), err
}

func (m *memory) Count(context.Context) (counts []*reefv1.MemoryCount, err error) {
	var count reefv1.MemoryCount
	err = m.db.read(func() error {
		return m.db.each("SELECT scope, category, count(*) FROM entries GROUP BY 1, 2 ORDER BY 1, 2", nil,
			[]any{&count.Scope, &count.Category, &count.Entries}, func() { counts = append(counts, proto.CloneOf(&count)) })
	})
	return counts, err
}

func (m *memory) entries(where string, args ...any) (entries []*reefv1.Entry, err error) {
	var entry reefv1.Entry
	err = m.db.read(func() error {
		return m.db.each("SELECT "+entryColumns+" FROM entries WHERE "+where, args,
			entryFields(&entry), func() { entries = append(entries, proto.CloneOf(&entry)) })
	})
	return entries, err
}

const entryColumns = "key, content, category, conversation, updated_at"

func entryFields(e *reefv1.Entry) []any {
	return []any{(*text)(&e.Key), (*text)(&e.Content), (*text)(&e.Category), (*text)(&e.Conversation), &e.UpdatedAt}
}

// insert gives the entry the highest id, so ids order entries by when they were stored, whatever the clock does.
func (m *memory) insert(req *reefv1.StoreRequest, terms []string) error {
	scope, e := req.GetScope(), req.GetEntry()
	var id int64
	if err := m.db.row("SELECT ifnull(max(id), 0) + 1 FROM entries").Scan(&id); err != nil {
		return err
	}
	doc := newDocID(e.GetCategory(), id, len(terms))
	err := m.db.exec("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id, scope, e.GetKey(), e.GetCategory(), e.GetConversation(),
		cmp.Or(e.GetUpdatedAt(), time.Now().Unix()), doc, strings.Join(terms, " "), e.GetContent(), req.GetEmbedding().GetSpace())
	if err != nil {
		return err
	}
	if err := indexOf(m.db, scope).add(doc, terms); err != nil || req.GetEmbedding() == nil {
		return err
	}
	return m.treeFor(scope, req.GetEmbedding()).add(id, req.GetEmbedding().GetValues())
}

func (m *memory) remove(scope, key string) (found bool, err error) {
	var doc docID
	var terms, space string
	err = m.db.row("SELECT doc, terms, space FROM entries WHERE scope = ? AND key = ?", scope, key).Scan(&doc, &terms, &space)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := m.db.exec("DELETE FROM entries WHERE id = ?", doc.entryID()); err != nil {
		return false, err
	}
	if err := removeVector(m.db, scope, space, doc.entryID()); err != nil {
		return false, err
	}
	return true, indexOf(m.db, scope).remove(doc, strings.Fields(terms))
}
