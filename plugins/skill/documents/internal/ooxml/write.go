package ooxml

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/skill/documents/internal/picture"
)

const (
	// Declaration starts a part.
	Declaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	// Schemas starts the name of each namespace.
	Schemas = "http://schemas.openxmlformats.org/"
	// RelationTypes is the namespace of r:id, and with a slash starts the type of a relation.
	RelationTypes = Schemas + "officeDocument/2006/relationships"
	// TypesPart gives each part's content type.
	TypesPart = "[Content_Types].xml"
	// Point is one in the units of drawings.
	Point = 12700

	// packing is faster than the default level, which is most of what a change to a large sheet would cost.
	packing = 2
)

// Escape makes text fit for an element or an attribute.
func Escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // A Builder doesn't fail.
	return escaped.String()
}

// If is the markup if the condition holds, and otherwise nothing.
func If(condition bool, markup string) string {
	if condition {
		return markup
	}
	return ""
}

// Override declares a part's content type, of which kind is the part that differs, such as "wordprocessingml.styles".
func Override(part, kind string) string {
	return `<Override PartName="/` + Escape(part) + `" ContentType="application/vnd.openxmlformats-officedocument.` + kind + `+xml"/>`
}

// Relationship declares a relation. Only a hyperlink leads out of the package.
func Relationship(id, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" Target="%s"%s/>`, id, RelationTypes, kind, Escape(target), If(kind == "hyperlink", ` TargetMode="External"`))
}

// Builder makes a new package.
type Builder struct {
	parts     map[string][]byte
	types     []string
	relations map[string][]string
	pictures  map[*picture.Picture]string
}

// NewBuilder starts a package whose main part will have that name.
func NewBuilder(main string) *Builder {
	b := &Builder{parts: map[string][]byte{}, relations: map[string][]string{}, pictures: map[*picture.Picture]string{}}
	b.Relate("", "officeDocument", main)
	return b
}

// Add adds a part, of a kind as [Override] takes it.
func (b *Builder) Add(part, kind, content string) {
	b.parts[part] = []byte(Declaration + content)
	b.types = append(b.types, Override(part, kind))
}

// Relate adds a relation, with a target relative to the part's folder, and gives its ID.
func (b *Builder) Relate(part, kind, target string) string {
	id := fmt.Sprint("rId", len(b.relations[part])+1)
	b.relations[part] = append(b.relations[part], Relationship(id, kind, target))
	return id
}

// Picture adds a picture below a folder, once however often it is used, and gives its name from there.
func (b *Builder) Picture(folder string, p *picture.Picture) string {
	if b.pictures[p] == "" {
		b.pictures[p] = fmt.Sprintf("media/image%d.%s", len(b.pictures)+1, p.Format)
		b.parts[folder+"/"+b.pictures[p]] = p.Data
	}
	return b.pictures[p]
}

// Bytes is the finished file.
func (b *Builder) Bytes() ([]byte, error) {
	b.parts[TypesPart] = []byte(Declaration + `<Types xmlns="` + Schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>` +
		`<Default Extension="png" ContentType="image/png"/><Default Extension="jpeg" ContentType="image/jpeg"/>` + strings.Join(b.types, "") + `</Types>`)
	for part, relations := range b.relations {
		b.parts[RelationsPart(part)] = []byte(Declaration + `<Relationships xmlns="` + Schemas + `package/2006/relationships">` + strings.Join(relations, "") + `</Relationships>`)
	}
	return (&Package{zip: &zip.Reader{}}).With(b.parts)
}

// With gives the file with some parts replaced, added or, where they are nil, removed. All others are copied as they are.
func (p *Package) With(changed map[string][]byte) ([]byte, error) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	packer, _ := flate.NewWriter(nil, packing) // Only a wrong level fails.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		packer.Reset(w)
		return packer, nil
	})
	replaced := map[*zip.File]bool{}
	for _, part := range slices.Sorted(maps.Keys(changed)) {
		if replaced[p.parts[key(part)]] = true; changed[part] == nil {
			continue
		}
		w, err := archive.Create(part)
		if err == nil {
			_, err = w.Write(changed[part])
		}
		if err != nil {
			return nil, err
		}
	}
	for _, f := range p.zip.File {
		if replaced[f] {
			continue
		}
		if err := archive.Copy(f); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return file.Bytes(), err
}
