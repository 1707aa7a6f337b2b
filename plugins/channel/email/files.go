package email

import (
	"context"
	"encoding/json"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"

	"github.com/reef/reef/plugins/internal/mailkit"
)

// fileRef is where the server has an attachment.
type fileRef struct {
	Folder folderID `json:"folder"`
	UID    imap.UID `json:"uid"`
	mailkit.Place
}

// Fetch downloads one part of a mail. A text file keeps its own charset.
func (b *bot) Fetch(ctx context.Context, file *reefv1.Attachment) ([]byte, error) {
	gone := b.account.IMAP.Fail(chatapi.NotFound, "no longer has that file", "")
	var ref fileRef
	if json.Unmarshal([]byte(file.GetRef()), &ref) != nil {
		return nil, gone
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	box, err := b.open(ctx, true)
	if err != nil {
		return nil, err
	} else if box.id != ref.Folder {
		return nil, gone
	}
	return box.File(ref.UID, ref.Place)
}
