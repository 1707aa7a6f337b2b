package terminal

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reef/reef/plugins/service/workbench/internal/archive"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// maxImage is for one, and maxImages for all of a session's.
const maxImage, maxImages = 10 << 20, 400 << 20

// saveImage keeps a pasted image, and gives its path as a word for the session's programs.
func (e *Terminals) saveImage(c *bench.Call) error {
	image, extension, err := readImage(c.Request.Body)
	if err != nil {
		return err
	}
	folder, err := e.Sessions.Archive(c.Session, bench.Pasted)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := checkRoom(folder, c.Session.ID, len(image)); err != nil {
		return err
	}
	name := c.Session.ID + "-" + strings.ToLower(rand.Text()[:8]) + extension
	word, err := e.spell(c, folder.Path(name))
	if err != nil {
		return err
	}
	file, err := folder.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return archive.Unavailable(err)
	}
	_, err = file.Write(image)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = folder.Remove(name) // It goes with its session otherwise.
		return bench.Refuse(http.StatusInternalServerError, "write_failed", "the image wasn't saved: %v", err)
	}
	return c.Reply(map[string]string{"text": word})
}

// readImage goes by the content, whatever the browser calls it.
func readImage(body io.Reader) (image []byte, extension string, err error) {
	if image, err = io.ReadAll(io.LimitReader(body, maxImage+1)); err != nil {
		return nil, "", err
	}
	switch kind := http.DetectContentType(image); {
	case len(image) == 0:
		return nil, "", bench.Refuse(http.StatusBadRequest, "empty_body", "the image is empty")
	case len(image) > maxImage:
		return nil, "", bench.Refuse(http.StatusRequestEntityTooLarge, "image_too_large", "an image may have %d MiB at most", maxImage>>20)
	case !strings.HasPrefix(kind, "image/") || kind == "image/x-icon":
		return nil, "", bench.Refuse(http.StatusUnsupportedMediaType, "unsupported_image_type", "that is no PNG, JPEG, GIF, WebP or BMP image")
	default:
		return image, "." + path.Base(kind), nil
	}
}

func checkRoom(folder bench.Folder, session string, more int) error {
	files, err := folder.List()
	total := int64(more)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), session) {
			total += file.Size()
		}
	}
	if total > maxImages {
		return bench.Refuse(http.StatusInsufficientStorage, "quota_exceeded", "this session has %d MiB of images; delete some from %s", maxImages>>20, folder.Relative(""))
	}
	return err
}

// spell gives a path on this machine as it is typed in the session's place.
func (e *Terminals) spell(c *bench.Call, onHost string) (string, error) {
	place, err := e.Places.Place(c.Request.Context(), c.User, c.Session.Project)
	if err != nil {
		return "", err
	}
	base, err := bench.BaseOnHost(place)
	if err != nil {
		return "", err
	}
	below, err := filepath.Rel(base, onHost)
	if err != nil || !filepath.IsLocal(below) {
		return "", bench.Outside(place.Base())
	}
	return syntax.Quote(path.Join(place.Base(), below), syntax.LangBash)
}
