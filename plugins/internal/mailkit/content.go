package mailkit

import (
	"errors"
	"io"
	"mime"
	"slices"
	"strings"
	"unicode"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-message/textproto"

	"github.com/reef/reef/plugins/internal/htmltext"
)

const (
	maxParts = 500
	// MaxDepth is how deep parts may lie within parts.
	MaxDepth = 20
	// maxSource is the most text and HTML that is read of one mail.
	maxSource = 4 << 20
)

// Content is the body of a mail.
type Content struct {
	Text string
	// Alternative is another version of the text, if that says much which the text doesn't.
	Alternative string
	// Forwarded is the mails that are attached to it.
	Forwarded string
	Files     []File

	parts, sourceBytes int
}

// File is an attachment.
type File struct {
	Name, MediaType string
	Size            int64
	Place
}

// Place is where a mail has a file.
type Place struct {
	// Part is empty if the file is the mail's whole body.
	Part []int `json:"part,omitempty"`
	// Encoding is its Content-Transfer-Encoding.
	Encoding string `json:"encoding,omitempty"`
}

// ReadContent reads what [Split] gives. After an error, it has the files that came before.
func ReadContent(header textproto.Header, body io.Reader) (c Content, err error) {
	c.Text, err = c.part(decode(header, body), nil)
	return c, err
}

// Cut reports whether there was more text than is read.
func (c *Content) Cut() bool { return c.sourceBytes >= maxSource }

// part gives the text of a part, and notes its files. path is its number in IMAP, which is empty for the whole mail.
func (c *Content) part(e *message.Entity, path []int) (string, error) {
	if c.parts++; c.parts > maxParts || len(path) > MaxDepth {
		return "", errors.New("it has too many parts")
	}
	kind, params, _ := e.Header.ContentType()
	disposition, _, _ := e.Header.ContentDisposition()
	name, _ := (&mail.AttachmentHeader{Header: e.Header}).Filename()
	switch {
	case strings.HasPrefix(kind, "multipart/"):
		return c.multipart(textproto.NewMultipartReader(e.Body, params["boundary"]), path, kind == "multipart/alternative")
	case kind == "message/rfc822":
		return "", c.attachedMail(e.Body, path)
	case strings.HasSuffix(kind, "-signature"):
		return "", nil
	case len(path) == 0 && strings.HasSuffix(kind, "pkcs7-mime") || kind == "application/pgp-encrypted" && name == "":
		return "", errors.New("it is encrypted")
	case disposition == "attachment" || name != "": // It is a file, even if it is text.
	case kind == "text/plain":
		return unflow(c.readText(e.Body), params), nil
	case kind == "text/html":
		page := htmltext.Mail(c.readText(e.Body))
		if page.Cut {
			c.sourceBytes = maxSource
		}
		return page.Markdown, nil
	case len(path) == 0 && !strings.HasPrefix(kind, "image/"):
		return "", errors.New("it is of an unknown type")
	}
	c.attach(e, path, name, kind)
	return "", nil
}

// multipart joins the parts' texts or, of alternatives, takes the first that has any: the plainest.
func (c *Content) multipart(parts *textproto.MultipartReader, path []int, alternatives bool) (string, error) {
	var texts []string
	for n := 1; ; n++ {
		// The error is the end, or a missing last boundary. What came so far is worth having.
		part, _ := parts.NextPart()
		if part == nil {
			return Joined(texts...), nil
		}
		text, err := c.part(decode(part.Header, part), append(slices.Clip(path), n))
		if err != nil {
			return "", err
		}
		switch text = strings.TrimSpace(text); {
		case text == "":
		case !alternatives || texts == nil:
			texts = append(texts, text)
		case saysMore(text, texts[0]):
			c.Alternative = Joined(c.Alternative, text)
		}
	}
}

// saysMore reports whether over a quarter of a text's words, apart from where its links lead, are missing from another.
func saysMore(text, than string) bool {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	known := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(than), isGap) {
		known[word] = true
	}
	var all, missing int
	for piece := range strings.FieldsSeq(strings.ToLower(text)) {
		piece, _, _ = strings.Cut(piece, "](")
		for word := range strings.FieldsFuncSeq(piece, isGap) {
			if all++; !known[word] {
				missing++
			}
		}
	}
	return missing > all/4
}

func (c *Content) attachedMail(r io.Reader, path []int) error {
	header, body, err := Split(r)
	if err != nil {
		return err
	}
	inner := decode(header, body)
	var lines []string
	for _, key := range []string{"From", "To", "Date", "Subject"} {
		value, _ := inner.Header.Text(key)
		lines = append(lines, key+": "+Clip(OneLine(value), MaxLine))
	}
	// IMAP numbers the body of a mail that has no parts as its first.
	if len(path) == 0 {
		path = []int{1}
	}
	if inner.MultipartReader() == nil {
		path = append(slices.Clip(path), 1)
	}
	text, err := c.part(inner, path)
	c.Forwarded = Joined(c.Forwarded, strings.Join(lines, "\n"), strings.TrimSpace(text))
	return err
}

func (c *Content) attach(e *message.Entity, path []int, name, kind string) {
	size, _ := io.Copy(io.Discard, e.Body) // Downloading it tells of a damaged one.
	if endings, _ := mime.ExtensionsByType(kind); name == "" && len(endings) > 0 {
		name = "attachment" + endings[0]
	}
	place := Place{Part: path, Encoding: Clip(e.Header.Get("Content-Transfer-Encoding"), MaxLine)}
	c.Files = append(c.Files, File{Name: Clip(name, MaxLine), MediaType: Clip(kind, MaxLine), Size: size, Place: place})
}

func (c *Content) readText(r io.Reader) string {
	data, _ := io.ReadAll(io.LimitReader(r, int64(maxSource-c.sourceBytes))) // Text that breaks off is still text.
	c.sourceBytes += len(data)
	return strings.ReplaceAll(strings.ToValidUTF8(string(data), "\uFFFD"), "\r\n", "\n")
}
