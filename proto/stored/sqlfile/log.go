package sqlfile

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// The write-ahead log is laid out as https://sqlite.org/fileformat2.html#the_write_ahead_log says.
const (
	logSuffix       = "-wal"
	logMagic        = 0x377f0682 // Its last bit is set if the checksums are big-endian.
	logHeaderSize   = 32
	frameHeaderSize = 24

	keptSuffix = logSuffix + ".damaged-"
)

// KeptLogs lists the copies of a file's logs that SQLite couldn't apply whole. What they hold is missing from the file.
func KeptLogs(path string) (copies []string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), filepath.Base(path)+keptSuffix) {
			copies = append(copies, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return copies
}

// keepBrokenLog comes before SQLite, which drops all of a log from its first bad byte on, without a word.
// The file is still used, since a power cut can do the same to writes that were never confirmed.
func keepBrokenLog(path string) error {
	if !logIsBroken(path) {
		return nil
	}
	return keepLog(path)
}

// keepLog names the copy for the log's header, so that one log is kept once.
func keepLog(path string) error {
	log, err := os.ReadFile(path + logSuffix)
	if err != nil {
		return err
	}
	kept := fmt.Sprintf("%s%s%.4x", path, keptSuffix, sha256.Sum256(log[:min(len(log), logHeaderSize)]))
	if size(kept) >= 0 {
		return nil
	}
	if err := os.WriteFile(kept, log, 0o600); err != nil {
		return errors.Join(err, os.Remove(kept))
	}
	return nil
}

// logIsBroken looks twice, since a frame that another process is writing seems broken for a moment.
func logIsBroken(path string) bool {
	at := breakInLog(path)
	return at >= 0 && at == breakInLog(path)
}

// breakInLog is the number of the first bad frame if a commit follows that, 0 for a bad header, and otherwise -1.
func breakInLog(path string) int { return scanLog(path, func([]byte) {}) }

// LoggedPages gives, by number, the pages that a file's log has committed before any bad frame. They supersede the file's own.
// broken says that commits follow such a frame.
func LoggedPages(path string) (pages map[uint32][]byte, broken bool) {
	pages, pending := map[uint32][]byte{}, map[uint32][]byte{}
	return pages, scanLog(path, func(frame []byte) {
		pending[binary.BigEndian.Uint32(frame)] = bytes.Clone(frame[frameHeaderSize:])
		if commits(frame) {
			maps.Copy(pages, pending)
			clear(pending)
		}
	}) >= 0
}

func commits(frame []byte) bool { return binary.BigEndian.Uint32(frame[4:]) != 0 }

// scanLog is [breakInLog], and passes on each frame before the first bad one.
func scanLog(path string, good func(frame []byte)) int {
	file, err := os.Open(path + logSuffix)
	if err != nil {
		return -1
	}
	defer file.Close()
	log, header := bufio.NewReaderSize(file, 32<<10), make([]byte, logHeaderSize)
	if _, err := io.ReadFull(log, header); err != nil {
		return -1
	}
	magic, pageSize, salts := binary.BigEndian.Uint32(header), binary.BigEndian.Uint32(header[8:]), header[16:24]
	sum := checksum{bigEndian: magic&1 == 1}
	if sum.add(header[:24]); magic&^1 != logMagic || pageSize > 1<<16 || pageSize%8 != 0 || !sum.is(header[24:]) {
		return 0
	}
	bad, frame := -1, make([]byte, frameHeaderSize+pageSize)
	for n := 1; ; n++ {
		if _, err := io.ReadFull(log, frame); err != nil {
			return -1
		}
		current := bytes.Equal(frame[8:16], salts) // Others are left from an earlier round.
		if bad > 0 {
			if current && commits(frame) {
				return bad
			}
			continue
		}
		sum.add(frame[:8])
		if sum.add(frame[frameHeaderSize:]); !current || !sum.is(frame[16:]) {
			bad = n
		} else {
			good(frame)
		}
	}
}

type checksum struct {
	bigEndian     bool
	first, second uint32
}

func (c *checksum) add(data []byte) {
	first, second := c.first, c.second
	for ; len(data) >= 8; data = data[8:] {
		x, y := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if c.bigEndian {
			x, y = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		}
		first += x + second
		second += y + first
	}
	c.first, c.second = first, second
}

func (c *checksum) is(written []byte) bool {
	return c.first == binary.BigEndian.Uint32(written) && c.second == binary.BigEndian.Uint32(written[4:])
}
