// Package workspace holds the Markdown files from which the agent's prompt is made.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/system"
)

// maxRead is far more than a prompt takes of a file, even if most of it is comments.
const maxRead = 1 << 20

// Skills is the folder of the instruction skills.
const Skills = "skills"

// Heartbeat is the file of tasks for the heartbeat. No other prompt holds it.
const Heartbeat = "HEARTBEAT.md"

// Bootstrap holds the instructions for the owner's first conversation.
const Bootstrap = "BOOTSTRAP.md"

// Profile describes the owner. Writing it ends that conversation's instructions.
const Profile = "PROFILE.md"

var (
	// Instructions are the entries that hold lasting instructions, in the prompt's order: the prompt files,
	// with those that change least first, and then the skills.
	Instructions = []string{"AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md", Profile, Bootstrap, "MEMORY.md", Skills}
	// Private are the entries that only the owner's conversations see.
	Private = []string{"USER.md", Profile, "MEMORY.md", "memory"}
)

// Lasting are all the entries that instruct later turns, and so may need approval to change.
func Lasting() []string { return append(slices.Clone(Instructions), Heartbeat) }

// CreatePrivate creates the private entries that are missing, empty. The sandbox can
// keep a command from creating one only by keeping it from creating anything beside it.
func CreatePrivate(dir string) {
	for _, name := range Private {
		if path := filepath.Join(dir, name); filepath.Ext(name) == "" {
			_ = os.Mkdir(path, 0o700)
		} else if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_ = file.Close()
		}
	}
}

// ErrEncoding comes with the text of a file that was saved in a legacy encoding, which is good as far as it is ASCII.
var ErrEncoding = errors.New("isn't saved as UTF-8, so some of it is unreadable; save it as UTF-8")

// Read returns a prompt file's text without front matter and comments, or "" if there is no such prompt file.
// A link is followed only to where a tool could read, since the agent can make links.
func Read(rules *policy.Rules, dir, name string) (string, error) {
	if name == Skills {
		return "", nil
	}
	path := filepath.Join(dir, name)
	data, err := readFile(path, name)
	if errors.Is(err, syscall.ELOOP) {
		data, err = readInRoots(rules, path, name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err == nil && len(data) < maxRead && !IsUnicode(data) { // A longer file may have been cut within a character.
		err = fmt.Errorf("%s %w", name, ErrEncoding)
	}
	return prose(withoutStamps(Text(data))), err
}

func readInRoots(rules *policy.Rules, path, name string) ([]byte, error) {
	resolved, err := resolveInRoots(rules, path, name)
	if err != nil {
		return nil, err
	}
	return readFile(resolved, name)
}

func resolveInRoots(rules *policy.Rules, path, name string) (string, error) {
	resolved, err := policy.Resolve(path)
	if err == nil && !rules.Holds(resolved, rules.Roots()) {
		how := map[bool]string{false: "is a link to", true: "is"}[resolved == path]
		return "", fmt.Errorf("%s %s %s, outside the allowed roots; add its folder to autonomy.allowed_roots", name, how, resolved)
	}
	return resolved, err
}

// readFile neither follows a link nor waits for a pipe.
func readFile(path, name string) ([]byte, error) {
	file, err := system.OpenNoFollow(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; replace it with one", name)
	}
	return io.ReadAll(io.LimitReader(file, maxRead))
}

// Text decodes a file as people save them, into UTF-8 with plain line ends.
func Text(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // Bad bytes are replaced, and are no error.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
}

// IsUnicode reports whether [Text] reads all of a file as it was meant.
func IsUnicode(data []byte) bool {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Neither decoder fails.
	return utf8.Valid(data) && !bytes.Contains(data, []byte{0})
}

// prose drops what is written for editors and people: YAML front matter, and HTML comments that start a line.
func prose(text string) string {
	var kept strings.Builder
	for text = "\n" + withoutFrontMatter(text); ; {
		before, comment, opened := strings.Cut(text, "\n<!--")
		_, after, closed := strings.Cut(comment, "-->")
		if !opened || !closed {
			kept.WriteString(text)
			return strings.TrimSpace(kept.String())
		}
		kept.WriteString(before + "\n")
		text = after
	}
}

func withoutFrontMatter(text string) string {
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	first, rest, _ := strings.Cut(text, "\n")
	if name, _, isField := strings.Cut(rest, ":"); !isFence(first) || !isField || strings.ContainsAny(name, " \n") {
		return text
	}
	for line := range strings.Lines(rest) {
		if rest = rest[len(line):]; isFence(line) {
			return rest
		}
	}
	return text
}
