package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/store"
	"github.com/reef/reef/proto/system"
)

// plan copies the database into a folder, and lists what the copy refers to.
func (s *saver) plan(dataDir, scratch string) (m manifest, err error) {
	m = manifest{Format: format, DataDir: dataDir}
	live, err := store.Open(s.ctx, dataDir)
	if err != nil {
		return m, err
	}
	defer live.Close()
	if _, err := live.ExecContext(s.ctx, "VACUUM INTO ?", filepath.Join(scratch, store.Database)); err != nil {
		return m, err
	}
	copied, err := store.Open(s.ctx, scratch)
	if err != nil {
		return m, err
	}
	defer copied.Close()
	_, err = copied.ExecContext(s.ctx, "PRAGMA journal_mode=WAL") // A copy doesn't keep that.
	paths := func(query string) []string {
		found, failure := store.Column[string](s.ctx, copied, query)
		err = errors.Join(err, failure)
		return found
	}
	for _, root := range paths("SELECT root FROM projects WHERE retained IS NOT NULL") {
		s.gap(fmt.Errorf("a settled state of the project %s, which is being rebuilt or reclaimed; back up again once that is done", root))
	}
	for _, root := range paths("SELECT root FROM projects") {
		if system.Within(root, dataDir) {
			m.Pinned = true
		} else if exists(root) {
			m.Projects = append(m.Projects, root)
		}
	}
	for _, root := range paths("SELECT path FROM roots UNION SELECT root FROM sessions") {
		m.Pinned = m.Pinned || system.Within(root, dataDir)
		if top, err := archive.Top(root, false); errors.Is(err, fs.ErrNotExist) {
			s.Gone = append(s.Gone, root)
		} else if err != nil {
			s.gap(err)
		} else {
			_ = top.Close()
			m.Roots, s.skipped[filepath.Join(root, archive.Name)] = append(m.Roots, root), true
		}
	}
	return m, err
}
