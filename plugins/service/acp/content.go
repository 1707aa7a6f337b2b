package main

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/proto/reefv1"
)

// draft is a message in the making. Only what the person typed, and the names of what they attached, is its text.
type draft struct {
	text, context []string
	files         []*reefv1.Attachment
}

func messageOf(prompt []acp.ContentBlock) (*reefv1.SendRequest, error) {
	var d draft
	for i, block := range prompt {
		if block.Text != nil && i > 0 && prompt[i-1].Text != nil {
			d.text = append(d.text, "\n\n")
		}
		if err := d.add(block); err != nil {
			return nil, err
		}
	}
	send := &reefv1.SendRequest{Text: strings.Join(d.text, ""), Context: strings.Join(d.context, "\n\n"), Files: d.files}
	if strings.TrimSpace(send.GetText()) == "" && len(d.files) == 0 {
		return nil, invalid("the prompt is empty; say what you want done")
	}
	return send, nil
}

func (d *draft) add(block acp.ContentBlock) error {
	switch {
	case block.Text != nil:
		d.text = append(d.text, block.Text.Text)
	case block.ResourceLink != nil:
		d.mention(block.ResourceLink.Uri)
	case block.Image != nil:
		return d.attach("image."+path.Base(block.Image.MimeType), block.Image.MimeType, block.Image.Data)
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		resource := block.Resource.Resource.TextResourceContents
		d.mention(resource.Uri)
		d.context = append(d.context, nameOf(resource.Uri)+":\n"+fenced(resource.Text))
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		resource := block.Resource.Resource.BlobResourceContents
		return d.attach(path.Base(nameOf(resource.Uri)), *cmp.Or(resource.MimeType, new("")), resource.Blob)
	default:
		return invalid("a prompt may hold text, images, resources and links to them, but no audio")
	}
	return nil
}

// mention stands where an editor had its @-mention, in the middle of a sentence.
func (d *draft) mention(uri string) { d.text = append(d.text, "<"+nameOf(uri)+">") }

func (d *draft) attach(name, mediaType, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return invalid("the data of %s is not base64: %v", name, err)
	}
	d.files = append(d.files, &reefv1.Attachment{Name: name, MediaType: mediaType, Data: data})
	return nil
}

// nameOf gives a local file by its path, which is what tools take. A fragment names its lines.
func nameOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
		return uri
	} else if u.Fragment != "" {
		return u.Path + "#" + u.Fragment
	}
	return u.Path
}
