package store

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// KeepOut refuses a path below a base that leads through the data directory, or is the database by another name. That directory has keys,
// and closing a file of the database would drop SQLite's locks. A home or a project in there is a base of its own, and so is open.
func KeepOut(dataDir, base, below string) error {
	var own []os.FileInfo
	for _, name := range []string{".", Database, Database + "-shm"} {
		if info, err := os.Stat(filepath.Join(dataDir, name)); err == nil {
			own = append(own, info)
		}
	}
	for ; ; below = filepath.Dir(below) {
		if info, err := os.Stat(filepath.Join(base, below)); err == nil && slices.ContainsFunc(own, func(o os.FileInfo) bool { return os.SameFile(o, info) }) {
			return bench.Refuse(http.StatusForbidden, "inside_data_dir", "the workbench's data directory can't be opened here")
		}
		if below == filepath.Dir(below) {
			return nil
		}
	}
}
