package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/richardlehane/mscfb"

	"github.com/reef/reef/plugins/skill/documents/internal/ooxml"
	"github.com/reef/reef/sdk"
)

// source is an open file, whose kind is told by its first bytes.
type source struct {
	*io.SectionReader
	io.Closer
	info fs.FileInfo
	head []byte
}

func open(at sdk.Path) (*source, error) {
	const headSize = 1024 // A PDF may start anywhere in that.
	file, err := at.Open()
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	head, err := io.ReadAll(io.LimitReader(file, headSize))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &source{io.NewSectionReader(file, 0, info.Size()), file, info, head}, nil
}

func (s *source) isZip() bool { return bytes.HasPrefix(s.head, []byte("PK\x03\x04")) }

func (s *source) isPDF() bool { return !s.isZip() && bytes.Contains(s.head, []byte("%PDF-")) }

func (s *source) isUnchangedSince(old fs.FileInfo) bool {
	return old != nil && os.SameFile(old, s.info) && old.Size() == s.Size() && old.ModTime().Equal(s.info.ModTime())
}

// office opens it as a DOCX, PPTX or XLSX, and gives its main part and which it is.
func (s *source) office(ctx context.Context) (p *ooxml.Package, main, kind string, err error) {
	switch {
	case s.Size() == 0:
		return nil, "", "", errors.New("the file is empty")
	case bytes.HasPrefix(s.head, []byte("\xD0\xCF\x11\xE0")):
		return nil, "", "", s.refuseCompound()
	case !s.isZip():
		return nil, "", "", errors.New("it isn't a PDF, DOCX, PPTX or XLSX file; for text try file_read, and for a picture image_info")
	}
	if p, err = ooxml.Open(ctx, s, s.Size()); err != nil {
		return nil, "", "", err
	}
	switch main, kind = p.Main(); {
	case p.Err() != nil:
		return nil, "", "", p.Err()
	case kind == "document", kind == "presentation", kind == "workbook":
		return p, main, kind, nil
	case p.Has("mimetype") && p.Has("content.xml"):
		return nil, "", "", errors.New("it is an OpenDocument file; save it as DOCX, PPTX, XLSX or PDF")
	default:
		return nil, "", "", errors.New("it is a zip archive, but no DOCX, PPTX or XLSX file")
	}
}

// refuseCompound tells apart the two uses of Office's old container.
func (s *source) refuseCompound() error {
	if container, err := mscfb.New(s); err == nil {
		for _, entry := range container.File {
			if entry.Name == "EncryptedPackage" {
				return errors.New("it is encrypted; save a copy without a password")
			}
		}
	}
	return errors.New("it is in an old Office format (.doc, .xls or .ppt); save it as DOCX, XLSX, PPTX or PDF")
}

func (s *source) readAll(limit int64) ([]byte, error) {
	if s.Size() > limit {
		return nil, fmt.Errorf("the file is over %d MB", limit>>20)
	}
	data := make([]byte, s.Size())
	_, err := io.ReadFull(s, data)
	return data, err
}

func named(at sdk.Path, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", at, err)
}
