package files

import (
	"io"
	"math"
	"mime"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const maxUpload, maxDownload = 64 << 20, 512 << 20

// serveContent makes a download of everything, and names a type only for a picture that can hold no script.
func serveContent(c *bench.Call, in *folder, name string) error {
	file, err := in.openRegular(name, os.O_RDONLY, maxDownload)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.NewSectionReader(file, 0, 512))
	if err != nil {
		return err
	}
	kind := http.DetectContentType(start)
	if !strings.HasPrefix(kind, "image/") {
		kind = "application/octet-stream"
	}
	c.Header().Set("Content-Type", kind)
	c.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	http.ServeContent(c, c.Request, "", time.Time{}, file)
	return nil
}

// upload replaces a file only if "overwrite" is true.
func (f *Files) upload(c *bench.Call, in *folder, name string) error {
	dir, err := in.resolve(path.Dir(name))
	if err != nil {
		return err
	}
	target := path.Join(dir, path.Base(name))
	draft, err := in.draft(target, c.Request.Body)
	if err != nil {
		return err
	}
	defer in.Remove(draft) //nolint:errcheck // It is gone if all went well.
	f.publishing.Lock()
	defer f.publishing.Unlock()
	switch info, err := in.Lstat(target); {
	case err != nil:
	case !info.Mode().IsRegular():
		return bench.Refuse(http.StatusConflict, "conflict", "%s is there already, and is a folder or a link", name)
	case c.Request.URL.Query().Get("overwrite") != "true":
		return bench.Refuse(http.StatusConflict, "exists", "%s is there already", name)
	default: // Renaming would get round a file that is read-only.
		old, err := in.openRegular(target, os.O_WRONLY, math.MaxInt64)
		if err != nil {
			return err
		}
		_ = old.Close()
	}
	if err := in.Rename(draft, target); err != nil {
		return err
	}
	return c.Reply(struct{}{})
}
