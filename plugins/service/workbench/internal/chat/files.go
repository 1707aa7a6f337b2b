package chat

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

const (
	maxFile = 20 << 20
	// These two are for all of a chat's files.
	maxStored      = 400 << 20
	maxStoredFiles = 500
	// maxInline is of all of a message's files. Runtimes limit a line, and those past this go by their path.
	maxInline = 5 << 20
	// maxInlineText is of one file. A longer one would crowd the model's context, so the runtime reads what it needs.
	maxInlineText = 64 << 10
)

// file is an attachment. Its ID is its name in the archive.
type file struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`
}

func (f file) valid() bool {
	return f.ID != "" && f.ID[0] != '.' && len(f.ID) < 256 && len(f.Name) < 1<<10 && !strings.ContainsAny(f.ID, "/\x00")
}

// storedName keeps the end of a name, with its extension, in characters that need no quoting.
func storedName(name string) string {
	plain := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name))
	return strings.ToLower(rand.Text()[:8]) + "-" + string(plain[max(0, len(plain)-60):])
}

func (c *chat) upload(call *bench.Call) error {
	name := call.Request.URL.Query().Get("name")
	f := file{ID: storedName(name), Name: name}
	if name == "" || !f.valid() {
		return bench.Refuse(http.StatusBadRequest, "invalid_name", "a file needs a name, of less than 1,024 bytes")
	}
	folder, err := c.chats.Sessions.Archive(c.session, bench.Attachments)
	if err != nil {
		return err
	}
	defer folder.Close()
	stored, err := folder.List()
	if err != nil {
		return err
	}
	total := max(call.Request.ContentLength, 0)
	for _, other := range stored {
		total += other.Size()
	}
	if len(stored) >= maxStoredFiles || total > maxStored {
		return bench.Refuse(http.StatusInsufficientStorage, "quota_exceeded", "a chat holds up to %d files, with %d MiB in all", maxStoredFiles, maxStored>>20)
	}
	out, err := folder.Open(f.ID, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	f.Size, err = io.Copy(out, call.Request.Body)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, folder.Remove(f.ID))
	}
	return call.Reply(f)
}

// blocksOf makes a prompt. An image goes whole to a runtime that takes them, as does a short text.
// Any file but such an image is also named by its path, since a runtime may drop a link that git ignores.
func (a *agent) blocksOf(m message) (blocks []acp.ContentBlock, err error) {
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, acp.TextBlock(m.Text))
	}
	if len(m.Files) == 0 {
		return blocks, nil
	}
	folder, err := a.chats.Sessions.Archive(a.session, bench.Attachments)
	if err != nil {
		return nil, problem("The message wasn't sent, since its files can't be read: %v", err)
	}
	defer folder.Close()
	room := int64(maxInline)
	for _, f := range m.Files {
		more, err := a.blocksOfFile(folder, f, &room)
		if err != nil {
			return nil, problem("The message wasn't sent, since %s can't be read: %v", f.Name, err)
		}
		blocks = append(blocks, more...)
	}
	return blocks, nil
}

func (a *agent) blocksOfFile(folder bench.Folder, f file, room *int64) ([]acp.ContentBlock, error) {
	in, err := folder.Open(f.ID, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, *room+1))
	if err != nil {
		return nil, err
	}
	kind, size := http.DetectContentType(data), int64(len(data))
	if a.can.PromptCapabilities.Image && size <= *room && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		*room -= size
		return []acp.ContentBlock{acp.ImageBlock(base64.StdEncoding.EncodeToString(data), kind)}, nil
	}
	base, err := a.place.OnHost(a.place.Base())
	if err != nil {
		return nil, err
	}
	below, err := filepath.Rel(base, folder.Path(f.ID))
	where := path.Join(a.place.Base(), below)
	uri := (&url.URL{Scheme: "file", Path: where}).String()
	block := acp.ResourceLinkBlock(f.Name, uri)
	if a.can.PromptCapabilities.EmbeddedContext && size <= min(*room, maxInlineText) && strings.HasPrefix(kind, "text/") && utf8.Valid(data) {
		*room -= size
		block = acp.ResourceBlock(acp.EmbeddedResourceResource{TextResourceContents: &acp.TextResourceContents{Uri: uri, Text: string(data)}})
	}
	return []acp.ContentBlock{block, acp.TextBlock(fmt.Sprintf("\nThe attached file %q is at %s\n", f.Name, where))}, err
}
