package email

import (
	"crypto/sha256"
	"hash"
	"io"
	"slices"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/proto/reefv1"
)

// content is the body of a mail.
type content struct {
	mailkit.Content
	source fileRef
	// sum is of the body as it was signed, whatever the header makes of it.
	sum []byte
}

func (c *content) read(r io.Reader) error {
	header, body, err := mailkit.Split(r)
	if err != nil {
		return err
	}
	sum := spaceless{sha256.New()}
	c.Content, err = mailkit.ReadContent(header, io.TeeReader(body, sum))
	_, _ = io.Copy(sum, body) // The mailbox tells of a download that broke off.
	c.sum = sum.Sum(nil)
	return err
}

func (c *content) attachments() (all []*reefv1.Attachment) {
	for _, file := range c.Files {
		ref := fileRef{c.source.Folder, c.source.UID, file.Place}
		all = append(all, &reefv1.Attachment{Name: file.Name, MediaType: file.MediaType, Size: uint32(file.Size), Ref: jsonOf(ref)})
	}
	return all
}

// spaceless is a hash that ignores the spacing, as a DKIM signature may.
type spaceless struct{ hash.Hash }

func (s spaceless) Write(p []byte) (int, error) {
	_, err := s.Hash.Write(slices.DeleteFunc(slices.Clone(p), func(b byte) bool { return b <= ' ' }))
	return len(p), err
}
