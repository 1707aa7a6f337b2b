// Package ooxml reads and writes what DOCX, PPTX and XLSX files share: a zip archive of XML parts that name each other.
package ooxml

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
)

const (
	// MaxSize is the largest file, and the most that one part may unpack to.
	MaxSize = 1 << 30
	// A part past both of these is a zip bomb. Real ones are packed to between a fifth and a fiftieth.
	bombSize, bombRatio = 16 << 20, 400
	// maxParsed is how many bytes of XML one call parses. A sheet's rows that are skipped don't count.
	maxParsed = 128 << 20
)

// Package is an open file. Its methods give zero values once one has failed, and [Package.Err] says why.
type Package struct {
	ctx    context.Context
	zip    *zip.Reader
	parts  map[string]*zip.File
	parsed uint64
	err    error
}

// Open reads the archive's directory.
func Open(ctx context.Context, file io.ReaderAt, size int64) (*Package, error) {
	if size > MaxSize {
		return nil, fmt.Errorf("the file is over %d MB", MaxSize>>20)
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("the file is damaged or incomplete: %w", err)
	}
	p := &Package{ctx: ctx, zip: archive, parts: map[string]*zip.File{}}
	for _, f := range archive.File {
		p.parts[key(f.Name)] = f
	}
	return p, nil
}

func key(part string) string { return strings.ToLower(strings.ReplaceAll(part, `\`, "/")) }

// Err is the first failure.
func (p *Package) Err() error { return p.err }

// Fail records a failure, if it is one and the first.
func (p *Package) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Damaged records that a part can't be read, if err isn't nil.
func (p *Package) Damaged(part string, err error) {
	if err != nil {
		p.Fail(fmt.Errorf("the file is damaged: %s: %w", part, err))
	}
}

// Has says whether there is such a part.
func (p *Package) Has(part string) bool { return p.parts[key(part)] != nil }

// Size is what a part unpacks to.
func (p *Package) Size(part string) uint64 {
	if !p.Has(part) {
		return 0
	}
	return p.parts[key(part)].UncompressedSize64
}

// Stream unpacks a part as it is read. The archive's reader holds a part to the size that it declares.
func (p *Package) Stream(part string) io.Reader {
	switch f := p.parts[key(part)]; {
	case p.ctx.Err() != nil:
		p.Fail(p.ctx.Err())
	case f == nil:
		p.Damaged(part, errors.New("it is missing"))
	case f.UncompressedSize64 > MaxSize, f.UncompressedSize64 > bombSize && f.UncompressedSize64/bombRatio > f.CompressedSize64:
		p.Fail(fmt.Errorf("%s would unpack from %d KB to %d MB: the file is too large, or a zip bomb", part, f.CompressedSize64>>10, f.UncompressedSize64>>20))
	case p.err == nil:
		r, err := f.Open()
		if p.Damaged(part, err); err == nil {
			return r
		}
	}
	return strings.NewReader("")
}

// Bytes is the whole of a part.
func (p *Package) Bytes(part string) []byte {
	r := p.Stream(part)
	if p.err != nil {
		return nil
	}
	data := make([]byte, p.Size(part))
	_, err := io.ReadFull(r, data)
	if err == nil {
		_, err = io.Copy(io.Discard, r) // Its end has the checksum checked.
	}
	p.Damaged(part, err)
	return data
}

// Relation leads from one part to another, or to an address.
type Relation struct {
	ID string
	// Kind is the last word of its type, which is the same in the strict and the transitional format.
	Kind   string
	Target string
}

// Relations are those of one part.
type Relations struct {
	All  []Relation
	byID map[string]string
}

// RelationsPart names the part that holds another's relations. Those of "" are the package's own.
func RelationsPart(part string) string {
	dir, name := path.Split(part)
	return dir + "_rels/" + name + ".rels"
}

// Relations reads those of a part.
func (p *Package) Relations(part string) Relations {
	found := Relations{byID: map[string]string{}}
	if !p.Has(RelationsPart(part)) {
		return found
	}
	for n := range p.Parse(RelationsPart(part)).Each("Relationship") {
		target := n.Attr("Target")
		if n.Attr("TargetMode") != "External" {
			if !strings.HasPrefix(target, "/") {
				target = path.Join(path.Dir(part), target)
			}
			target = strings.TrimPrefix(target, "/")
			if unescaped, err := url.PathUnescape(target); err == nil && !p.Has(target) {
				target = unescaped
			}
		}
		found.All = append(found.All, Relation{n.Attr("Id"), path.Base(n.Attr("Type")), target})
		found.byID[n.Attr("Id")] = target
	}
	return found
}

// Target is where the relation with that ID leads, or "".
func (r Relations) Target(id string) string { return r.byID[id] }

// First is where the first relation of a kind leads, or "".
func (r Relations) First(kind string) string {
	if i := slices.IndexFunc(r.All, func(one Relation) bool { return one.Kind == kind }); i >= 0 {
		return r.All[i].Target
	}
	return ""
}

// Main names the main part, and gives the name of its root element: document, presentation or workbook.
func (p *Package) Main() (part, root string) {
	if part = p.Relations("").First("officeDocument"); part == "" {
		return "", ""
	}
	start, _ := firstElement(newDecoder(p.Stream(part)))
	return part, start.Name.Local
}
