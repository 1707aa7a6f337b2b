// Package salvage copies the readable rows of a damaged SQLite file to a new one. It reads
// the pages itself, since SQLite stops at the first bad one, and so can't reach those beyond it.
package salvage

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/reef/reef/proto/stored/sqlfile"
	"github.com/reef/reef/proto/system"
)

// ErrNoSchema is for a file of which nothing can be saved.
var ErrNoSchema = errors.New("its list of tables is unreadable")

// Result says what a copy has.
type Result struct {
	Tables []Table
	// Format is the file's user_version.
	Format int
	// LogBroken says that the file's last commits are lost.
	LogBroken bool
}

// Table says how one fared. Unless Counted is set, Lost only tells whether rows are missing, and not how many.
type Table struct {
	Name        string
	Saved, Lost int
	Counted     bool
}

// Copy only reads the damaged file and its log. blank, unless it is "", is such a file
// as it is when new, and stands in for a lost header or schema. Virtual tables are left empty.
func Copy(ctx context.Context, damaged, blank, to string) (result Result, err error) {
	disk, err := os.Open(damaged)
	if err != nil {
		return result, err
	}
	defer disk.Close()
	info, err := disk.Stat()
	if err != nil {
		return result, err
	}
	f := &file{disk: disk}
	f.logged, result.LogBroken = sqlfile.LoggedPages(damaged)
	header, objects, err := f.open(info.Size(), blank)
	if err != nil {
		return result, err
	}
	result.Format = int(formatOf(header))
	db, err := create(to, header)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return result, err
	}
	defer func() { _ = tx.Rollback() }()
	c := &copier{file: f, tx: tx, statements: map[string]*sql.Stmt{}}
	if err := c.copy(objects); err != nil {
		return result, err
	}
	result.Tables = c.tally()
	return result, tx.Commit()
}

// open gives the header and the schema to go by.
func (f *file) open(size int64, blank string) (header []byte, objects []object, err error) {
	var spare []object
	if header = f.header(); blank != "" {
		data, err := os.ReadFile(blank)
		if err != nil {
			return nil, nil, err
		}
		var spareHeader []byte
		if spareHeader, spare, err = (&file{disk: bytes.NewReader(data)}).open(int64(len(data)), ""); err != nil {
			return nil, nil, err
		} else if header == nil {
			header = spareHeader
		} else if formatOf(header) != formatOf(spareHeader) {
			spare = nil
		}
	}
	if header == nil {
		return nil, nil, ErrNoSchema
	}
	f.pageSize, f.seen = pageSizeOf(header), map[uint32]bool{}
	f.usable, f.pages = f.pageSize-int(header[reservedAt]), uint32(size/int64(f.pageSize))
	for n := range f.logged {
		f.pages = max(f.pages, n)
	}
	if objects = f.schema(); objects == nil {
		objects = spare
	}
	if objects == nil {
		return nil, nil, ErrNoSchema
	}
	return header, objects, nil
}

func formatOf(header []byte) uint32 { return binary.BigEndian.Uint32(header[userVersionAt:]) }

func create(path string, header []byte) (*sql.DB, error) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, err
	}
	address := system.FileURL(path)
	address.OmitHost = true
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	if _, err := db.Exec(fmt.Sprintf("PRAGMA page_size=%d; PRAGMA journal_mode=WAL; PRAGMA user_version=%d", pageSizeOf(header), formatOf(header))); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

type copier struct {
	*file
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	trees      []*tree
	// failure is the new file's first.
	failure error
}

func (c *copier) copy(objects []object) error {
	for _, o := range objects {
		if o.kind == "trigger" {
			continue
		} else if err := c.define(o); err != nil {
			return err
		}
	}
	for _, o := range objects {
		if o.root == 0 || strings.HasPrefix(o.table, "sqlite_") {
			continue
		}
		t, err := describe(c.tx, o)
		if err != nil {
			return err
		}
		c.trees = append(c.trees, t)
		c.take(t, t.root)
	}
	c.adoptStrays()
	for _, o := range objects {
		if o.kind == "trigger" && c.failure == nil { // It has fired for these rows already.
			c.failure = c.define(o)
		}
	}
	return c.failure
}

// define passes over what SQLite makes by itself, as it does the tables of a virtual one.
func (c *copier) define(o object) error {
	var exists bool
	err := c.tx.QueryRow("SELECT count(*) FROM sqlite_schema WHERE name = ?", o.name).Scan(&exists)
	if err == nil && !exists && !strings.HasPrefix(o.name, "sqlite_") {
		_, err = c.tx.Exec(o.sql)
	}
	return err
}

// take copies the rows below a page. An index is only counted, since the new file makes its own.
func (c *copier) take(t *tree, page uint32) {
	badPages, badRows := c.walk(page, t.isIndex, func(r row) {
		if t.rows++; t.kind == "table" && !t.derived && len(r.values) <= len(t.columns) && c.failure == nil {
			c.failure = c.insert(t, r)
		}
	})
	t.badPages, t.badRows = t.badPages+badPages, t.badRows+badRows
}

func (c *copier) insert(t *tree, r row) (err error) {
	query, args := t.insertion(r)
	if c.statements[query] == nil {
		if c.statements[query], err = c.tx.Prepare(query); err != nil { //nolint:sqlclosecheck // It ends with the transaction.
			return err
		}
	}
	result, err := c.statements[query].Exec(args...)
	if err != nil {
		return err
	}
	added, err := result.RowsAffected()
	t.saved += int(added)
	return err
}

// adoptStrays finds the pages that hung below a bad one, and gives each to the one damaged tree whose rows have its shape.
// Without the whole list of free pages it takes none, since those hold rows that were deleted, such as a revoked token's.
func (c *copier) adoptStrays() {
	free, whole := c.freePages()
	for number := uint32(2); whole && number <= c.pages && number != 0; number++ {
		n, ok := c.node(number)
		if !ok || free[number] || n.kind == tableBranch || len(n.cells) == 0 {
			continue
		}
		first, ok := c.row(n.kind, n.cells[0])
		fitting := slices.DeleteFunc(slices.Clone(c.trees), func(t *tree) bool {
			return t.badPages == 0 || t.isIndex != n.isIndex() || len(t.columns) != len(first.values)
		})
		if ok && len(fitting) == 1 {
			c.take(fitting[0], number)
		}
	}
}

// tally learns from an undamaged index how many rows its table had.
func (c *copier) tally() (tables []Table) {
	for _, t := range c.trees {
		if t.kind != "table" || t.derived {
			continue
		}
		table := Table{Name: t.name, Saved: t.saved, Lost: t.badPages + t.badRows + t.rows - t.saved, Counted: t.badPages == 0}
		for _, index := range c.trees {
			if index.covers && index.table == t.name && index.badPages+index.badRows == 0 && index.rows >= t.saved {
				table.Lost, table.Counted = index.rows-t.saved, true
			}
		}
		tables = append(tables, table)
	}
	return tables
}
