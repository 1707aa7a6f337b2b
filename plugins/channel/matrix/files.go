//go:build goolm

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

const anyType = "application/octet-stream"

// fileRef is an attachment's ref, as JSON.
type fileRef struct {
	URL  id.ContentURIString      `json:"url,omitempty"`
	File *event.EncryptedFileInfo `json:"file,omitempty"`
}

func attachments(content *event.MessageEventContent) []*reefv1.Attachment {
	if !content.MsgType.IsMedia() {
		return nil
	}
	ref, _ := json.Marshal(fileRef{content.URL, content.File}) // It came from JSON.
	info := content.GetInfo()
	return []*reefv1.Attachment{{
		Name: content.GetFileName(), MediaType: info.MimeType, Ref: string(ref), Voice: content.MSC3245Voice != nil,
		Size: uint32(min(max(info.Size, 0), manifest.MaxFileSize+1)), DurationSecs: uint32(max(info.Duration, 0) / 1000),
	}}
}

// Fetch asks only the bot's own homeserver, wherever the file is.
func (b *bot) Fetch(ctx context.Context, file *reefv1.Attachment) (_ []byte, err error) {
	defer func() { err = b.explain(err) }()
	var ref fileRef
	if json.Unmarshal([]byte(file.GetRef()), &ref) == nil && ref.File != nil {
		ref.URL = ref.File.URL
	}
	uri := ref.URL.ParseOrIgnore()
	if !uri.IsValid() {
		return nil, reefv1.Failf(chatapi.NotFound, "the file has no address on Matrix")
	}
	response, err := b.media.Download(ctx, uri)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := b.service.Read(response, manifest.MaxFileSize)
	if err != nil || ref.File == nil {
		return data, err
	}
	if err := ref.File.DecryptInPlace(data); err != nil {
		return nil, b.service.Fail(chatapi.Refused, "has a file that can't be decrypted", err.Error())
	}
	return data, nil
}

// upload gives the message that shows a file. Of an encrypted one, the homeserver learns only the size.
func (b *bot) upload(ctx context.Context, file *reefv1.Attachment, encrypted bool) (*event.MessageEventContent, error) {
	data, mediaType := file.GetData(), cmp.Or(file.GetMediaType(), anyType)
	content := &event.MessageEventContent{
		MsgType: messageType(mediaType), Body: cmp.Or(file.GetName(), "file"),
		Info: &event.FileInfo{MimeType: mediaType, Size: len(data), Duration: int(file.GetDurationSecs()) * 1000},
	}
	if file.GetVoice() {
		content.MSC3245Voice, content.MSC1767Audio = &event.MSC3245Voice{}, &event.MSC1767Audio{Duration: content.Info.Duration, Waveform: []int{}}
	}
	if encrypted {
		content.File, mediaType = &event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}, anyType
		content.File.EncryptInPlace(data)
	}
	stored, err := b.media.UploadBytes(ctx, data, mediaType)
	if err != nil {
		return nil, err
	}
	if encrypted {
		content.File.URL = stored.ContentURI.CUString()
	} else {
		content.URL = stored.ContentURI.CUString()
	}
	return content, nil
}

func messageType(mediaType string) event.MessageType {
	switch family, _, _ := strings.Cut(mediaType, "/"); family {
	case "image", "audio", "video":
		return event.MessageType("m." + family)
	}
	return event.MsgFile
}
