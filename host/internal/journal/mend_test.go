package journal

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

func TestMendingLeavesEachWindowWithWholeTurns(t *testing.T) {
	turn := []reefv1.Role{reefv1.Role_ROLE_USER, reefv1.Role_ROLE_ASSISTANT, reefv1.Role_ROLE_TOOL, reefv1.Role_ROLE_ASSISTANT}
	for _, test := range []struct {
		loss  string
		shown []int64
		// resumes is for the task that acted after message 10.
		moved, resumes bool
	}{
		{"SELECT 1", []int64{5, 6, 7, 8, 9, 10, 11, 12}, false, true},
		{"DELETE FROM messages WHERE seq = 2", []int64{5, 6, 7, 8, 9, 10, 11, 12}, false, true},
		{"DELETE FROM messages WHERE seq = 6", []int64{9, 10, 11, 12}, true, true},
		{"UPDATE messages SET body = x'ff' WHERE seq = 5", []int64{9, 10, 11, 12}, true, true},
		{"DELETE FROM messages WHERE seq > 2", nil, true, false},
		{"DELETE FROM conversations", []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, false, true},
	} {
		testkit.Must(t, open(t, filepath.Join(t.TempDir(), FileName)).Store(func(tx *Tx) error {
			for i, role := range slices.Repeat(turn, 3) {
				testkit.Value(tx.Append("c", Entry{Message: &reefv1.Message{Role: role}, Seq: int64(i + 1)}))
			}
			testkit.Must(t, tx.SaveWindow("c", Window{Head: 5, Start: 5}), tx.Accept(1, "chat", "a", nil),
				tx.SaveBookmark(Bookmark{Task: 1, Conversation: "c", Began: 9, Acting: 10}), tx.exec(test.loss))
			mended, err := tx.Mend()
			w, entries, failure := tx.Conversation("c")
			var shown []int64
			for _, e := range entries {
				shown = append(shown, e.Seq)
			}
			resumes, last := testkit.Value(tx.BookmarkOf(1)).Began == 9, testkit.Value(tx.LastSeq("c"))
			if !slices.Equal(shown, test.shown) || (len(mended.Shortened) == 1) != test.moved || resumes != test.resumes || w.Start > last+1 {
				t.Errorf("%s: it shows %v from %d, named %q, and resumes: %t", test.loss, shown, w.Start, mended.Shortened, resumes)
			}
			testkit.Equal(t, testkit.Value(tx.CountConversations()), 1)
			return errors.Join(err, failure)
		}))
	}
}

func TestMendingKeepsTheSpendIfEitherTableHasIt(t *testing.T) {
	for _, loss := range []string{"DELETE FROM daily_spend", "DELETE FROM spend WHERE model = 'a'"} {
		testkit.Must(t, open(t, filepath.Join(t.TempDir(), FileName)).Store(func(tx *Tx) error {
			testkit.Must(t, tx.AddSpend(Spend{Day: "2026-03-01", Model: "a", Cost: 1}), tx.AddSpend(Spend{Day: "2026-03-02", Model: "a", Cost: 20}),
				tx.AddSpend(Spend{Day: "2026-03-02", Model: "b", Cost: 300}), tx.exec(loss))
			testkit.Value(tx.Mend())
			today, month, err := tx.Spent("2026-03-02")
			if today != 320 || month != 321 {
				t.Errorf("%s: %d are spent today, and %d in the month", loss, today, month)
			}
			return err
		}))
	}
}
