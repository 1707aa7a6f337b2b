package salvage

import (
	"encoding/binary"
	"io"
	"slices"
)

// A file is laid out as https://sqlite.org/fileformat2.html says.
const (
	magic      = "SQLite format 3\x00"
	headerSize = 100
	// These are offsets in the header.
	pageSizeAt, reservedAt, freelistAt, freeCountAt, userVersionAt = 16, 20, 32, 36, 60

	// The kinds of page in a b-tree. A table without rowids is stored as an index is.
	indexBranch, tableBranch, indexLeaf, tableLeaf = 2, 5, 10, 13
)

// file is a database's pages. It trusts nothing in them.
type file struct {
	disk io.ReaderAt
	// logged supersede those on the disk.
	logged map[uint32][]byte
	// usable is the part of a page's size that isn't reserved.
	pageSize, usable int
	pages            uint32
	// seen holds the pages whose use is known. Each has just one, so none is read twice.
	seen map[uint32]bool
}

// header is nil if the file's is unreadable.
func (f *file) header() []byte {
	header := f.logged[1]
	if header == nil {
		header = make([]byte, headerSize)
		_, _ = f.disk.ReadAt(header, 0) // What can't be read stays zero.
	}
	if len(header) < headerSize || string(header[:len(magic)]) != magic || pageSizeOf(header) == 0 {
		return nil
	}
	return header
}

// pageSizeOf is 0 for a size that SQLite doesn't allow.
func pageSizeOf(header []byte) int {
	switch size := int(binary.BigEndian.Uint16(header[pageSizeAt:])); {
	case size == 1:
		return 1 << 16
	case size >= 512 && size&(size-1) == 0 && size-int(header[reservedAt]) >= 480:
		return size
	}
	return 0
}

// page is nil if it can't be read, or has a use already.
func (f *file) page(n uint32) []byte {
	if n == 0 || n > f.pages || f.seen[n] {
		return nil
	} else if page := f.logged[n]; len(page) == f.pageSize {
		return page[:f.usable]
	}
	page := make([]byte, f.pageSize)
	if read, _ := f.disk.ReadAt(page, int64(n-1)*int64(f.pageSize)); read < len(page) {
		return nil
	}
	return page[:f.usable]
}

// freePages lists those that hold what was deleted, and reports whether that is all of them.
func (f *file) freePages() (free map[uint32]bool, whole bool) {
	header := f.header()
	if header == nil {
		return nil, false
	}
	free = map[uint32]bool{}
	for n := binary.BigEndian.Uint32(header[freelistAt:]); n != 0; {
		trunk := f.page(n)
		if trunk == nil || free[n] {
			return nil, false
		}
		leaves := int64(binary.BigEndian.Uint32(trunk[4:]))
		if free[n] = true; 8+4*leaves > int64(len(trunk)) {
			return nil, false
		}
		for i := range leaves {
			free[binary.BigEndian.Uint32(trunk[8+4*i:])] = true
		}
		n = binary.BigEndian.Uint32(trunk)
	}
	return free, int64(len(free)) == int64(binary.BigEndian.Uint32(header[freeCountAt:]))
}

// node is a page of a b-tree.
type node struct {
	kind byte
	// cells run from their start to the page's end. One that isn't in the page is nil.
	cells [][]byte
	// last is a branch's rightmost child.
	last uint32
}

func (n node) isIndex() bool  { return n.kind == indexLeaf || n.kind == indexBranch }
func (n node) isBranch() bool { return n.kind == indexBranch || n.kind == tableBranch }

func (f *file) node(number uint32) (n node, ok bool) {
	page := f.page(number)
	if page == nil {
		return n, false
	}
	head := page
	if number == 1 {
		head = page[headerSize:]
	}
	n.kind = head[0]
	pointers, count := head[8:], int(binary.BigEndian.Uint16(head[3:]))
	if n.isBranch() {
		n.last, pointers = binary.BigEndian.Uint32(pointers), pointers[4:]
	} else if n.kind != indexLeaf && n.kind != tableLeaf {
		return n, false
	}
	if 2*count > len(pointers) {
		return n, false
	}
	n.cells = make([][]byte, count)
	for i := range n.cells {
		if at := int(binary.BigEndian.Uint16(pointers[2*i:])); at >= len(page)-len(pointers)+2*count && at <= len(page)-4 {
			n.cells[i] = page[at:]
		}
	}
	return n, true
}

// row is an entry of a b-tree. id is its rowid, if it has one.
type row struct {
	id     int64
	values []any
}

// walk visits the readable rows below a page, and counts the pages and the rows that aren't.
func (f *file) walk(number uint32, isIndex bool, visit func(row)) (badPages, badRows int) {
	n, ok := f.node(number)
	if !ok || n.isIndex() != isIndex {
		return 1, 0
	}
	f.seen[number] = true
	descend := func(child uint32) {
		pages, rows := f.walk(child, isIndex, visit)
		badPages, badRows = badPages+pages, badRows+rows
	}
	for _, cell := range n.cells {
		if n.isBranch() && cell == nil {
			badPages++
		} else if n.isBranch() {
			descend(binary.BigEndian.Uint32(cell))
		}
		if n.kind == tableBranch {
			continue
		}
		if r, ok := f.row(n.kind, cell); ok {
			visit(r)
		} else {
			badRows++
		}
	}
	if n.isBranch() {
		descend(n.last)
	}
	return badPages, badRows
}

func (f *file) row(kind byte, cell []byte) (r row, ok bool) {
	if cell == nil {
		return r, false
	} else if kind == indexBranch {
		cell = cell[4:]
	}
	size, cell := varint(cell)
	mostLocal := (f.usable-12)*64/255 - 23
	if kind == tableLeaf {
		r.id, cell = varint(cell)
		mostLocal = f.usable - 35
	}
	if payload := f.payload(cell, size, int64(mostLocal)); payload != nil {
		r.values, ok = decode(payload)
	}
	return r, ok
}

// payload joins what a cell holds with its overflow pages, or gives nil.
func (f *file) payload(cell []byte, size, mostLocal int64) []byte {
	if size > 0 && size <= min(mostLocal, int64(len(cell))) {
		return cell[:size]
	}
	leastLocal, perPage := int64((f.usable-12)*32/255-23), int64(f.usable-4)
	local := leastLocal + (size-leastLocal)%perPage
	if local > mostLocal {
		local = leastLocal
	}
	if size <= mostLocal || size > int64(f.pages)*perPage || local+4 > int64(len(cell)) {
		return nil
	}
	payload, next := cell[:local:local], binary.BigEndian.Uint32(cell[local:])
	for int64(len(payload)) < size {
		page := f.page(next)
		if page == nil {
			return nil
		}
		part := page[4:min(4+size-int64(len(payload)), int64(len(page)))]
		if !slices.ContainsFunc(page, func(b byte) bool { return b != 0 }) && len(part) > 8 { // It was wiped. A few zeros may be data.
			return nil
		}
		payload, next = append(payload, part...), binary.BigEndian.Uint32(page)
	}
	if next != 0 {
		return nil
	}
	return payload
}
