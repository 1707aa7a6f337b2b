package imessage

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/reefv1"
)

type object = map[string]any

const me, ann, bob, family = "me@example.com", "+12025550101", "bob@example.com", "iMessage;+;chat42"

// mac stands in for the Messages app, which keeps its database open and its newest rows in the write-ahead log.
type mac struct {
	reefv1.UnimplementedHostServer
	t      *testing.T
	folder string
	db     *sql.DB
	// meanwhile is what the app does during each run of a program.
	meanwhile atomic.Pointer[func()]
}

func newMac(t *testing.T) *mac {
	m := &mac{t: t, folder: filepath.Join(t.TempDir(), "Messages #1")}
	testkit.Must(t, os.CopyFS(m.folder, os.DirFS("testdata")))
	testkit.Must(t, os.MkdirAll(m.path("Attachments/sent"), 0o700))
	schema, err := os.ReadFile(m.path("schema.sql"))
	testkit.Must(t, err)
	m.db, err = sql.Open("sqlite", m.path("chat.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = m.db.Close() })
	m.exec(string(schema))
	m.say(ann, "from before the channel began", nil)
	return m
}

func (m *mac) path(name string) string { return filepath.Join(m.folder, name) }

func (m *mac) settings() object {
	return object{"db_path": m.path("chat.db"), "poll_sec": 0.02, "command": m.path("imsg")}
}

func (m *mac) exec(statement string, args ...any) int64 {
	m.t.Helper()
	result, err := m.db.Exec(statement, args...)
	testkit.Must(m.t, err)
	id, err := result.LastInsertId()
	testkit.Must(m.t, err)
	return id
}

func (m *mac) insert(table string, columns object) int64 {
	m.t.Helper()
	names, values := slices.Sorted(maps.Keys(columns)), []any{}
	for _, name := range names {
		values = append(values, columns[name])
	}
	return m.exec("INSERT INTO "+table+" ("+strings.Join(names, ", ")+") VALUES (?"+strings.Repeat(", ?", len(names)-1)+")", values...)
}

// write adds a message that is in no chat yet. Its text is only in attributedBody.
func (m *mac) write(sender, text string, changes object) int64 {
	m.t.Helper()
	m.exec(`INSERT OR IGNORE INTO handle (id, service) VALUES (?, 'iMessage')`, sender)
	var handle int64
	testkit.Must(m.t, m.db.QueryRow(`SELECT ROWID FROM handle WHERE id = ?`, sender).Scan(&handle))
	columns := object{
		"guid": rand.Text(), "handle_id": handle, "service": "iMessage", "date": appleTime(time.Now()), "destination_caller_id": me,
		"attributedBody": archive(immutable, lengths(len(text))[0], text),
	}
	maps.Copy(columns, changes)
	return m.insert("message", columns)
}

// file puts a message in a group, or in the chat with someone.
func (m *mac) file(message int64, chat string) {
	guid, style := "any;-;"+chat, 45
	if chat == family {
		guid, style = chat, 43
	}
	m.exec(`INSERT OR IGNORE INTO chat (guid, style, chat_identifier, last_addressed_handle) VALUES (?, ?, ?, ?)`, guid, style, chat, me)
	m.exec(`INSERT INTO chat_message_join SELECT ROWID, ? FROM chat WHERE guid = ?`, message, guid)
}

func (m *mac) say(sender, text string, changes object) int64 {
	id := m.write(sender, text, changes)
	m.file(id, sender)
	return id
}

// attach adds the row of a file that is yet to be downloaded.
func (m *mac) attach(message int64, name string, size int) int64 {
	id := m.insert("attachment", object{"transfer_name": name, "mime_type": "image/png", "total_bytes": size})
	m.insert("message_attachment_join", object{"message_id": message, "attachment_id": id})
	return id
}

func (m *mac) download(attachment int64, data []byte, state int) {
	testkit.Must(m.t, os.WriteFile(m.path("Attachments/in"), data, 0o600))
	m.exec(`UPDATE attachment SET filename = '~/Library/Messages/Attachments/in', transfer_state = ? WHERE ROWID = ?`, state, attachment)
}

// sent gives the options of each send.
func (m *mac) sent() (sends []map[string]string) {
	for _, folder := range m.list("Attachments/sent") {
		options := map[string]string{}
		for _, name := range m.list("Attachments/sent/" + folder) {
			value, err := os.ReadFile(m.path("Attachments/sent/" + folder + "/" + name))
			testkit.Must(m.t, err)
			options[name] = string(value)
		}
		sends = append(sends, options)
	}
	return sends
}

func (m *mac) list(folder string) (names []string) {
	entries, err := os.ReadDir(m.path(folder))
	testkit.Must(m.t, err)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Attach runs a program where there is no daemon.
func (m *mac) Attach(stream reefv1.Host_AttachServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	argv := first.GetServer().GetArgv()
	if argv[0] == "osascript" {
		argv[0] = m.path(argv[0])
	}
	if act := m.meanwhile.Load(); act != nil {
		(*act)()
	}
	cmd := exec.CommandContext(stream.Context(), argv[0], argv[1:]...)
	var output bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "TMPDIR="+m.folder), &output, &output
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		for in, err := stream.Recv(); err == nil; in, err = stream.Recv() {
			_, _ = stdin.Write(in.GetStdin())
		}
	}()
	if err = cmd.Run(); err != nil {
		err = errors.New("it exited with status 1")
	}
	_ = stream.Send(&reefv1.AttachOutput{Stdout: output.Bytes()})
	return err
}
