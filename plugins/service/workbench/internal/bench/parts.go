package bench

import (
	"context"
	"database/sql"
	"log/slog"
	"os"
)

// Bench is what every part is given.
type Bench struct {
	// Life ends when the server is to stop.
	Life    context.Context
	Log     *slog.Logger
	DataDir string
	// DB is app.sqlite. A part keeps its tables in a file of its own in the store's schema folder.
	DB       *sql.DB
	Places   Places
	Projects Projects
	Sessions Sessions
	Runtimes Runtimes
	Chats    Chats
	Meter    Meter
}

// Runtimes knows the programs that sessions run.
type Runtimes interface {
	// Launch gives what a session of either kind runs, for [Place.Command]. The error is a [Refusal] if the user can't have it.
	Launch(context.Context, User, Place, Session) (Launch, error)
	// Name is a runtime's display name.
	Name(id string) string
}

// Launch is how a session starts.
type Launch struct {
	Program
	// Model is the one that its profile names, if any. A terminal has it among its arguments.
	Model string
	// AskingMode is the ACP mode in which it asks before it acts. It is empty with "No prompts".
	AskingMode string
}

// Projects says whose a project is.
type Projects interface {
	// Owned fails with [ErrNotFound] for a project that is missing or somebody else's. It starts nothing.
	Owned(ctx context.Context, owner int64, id string) error
}

// Sessions keeps the records of all terminals and chats, and their files.
type Sessions interface {
	// Create checks the folder, binds its root to the user, stores the record, and has its engine start it.
	Create(context.Context, User, Session) (Session, error)
	// Start gives a session a process, unless it has one.
	Start(context.Context, User, Session) error
	// Suggest names a session after some text, if it is still named after its folder.
	Suggest(session Session, text string)
	// Locate gives the Dir that a session in no project would get for a folder.
	Locate(ctx context.Context, user User, dir string) (string, error)
	// Get fails with [ErrNotFound] for a session that is somebody else's.
	Get(ctx context.Context, owner int64, id string) (Session, error)
	// Changed notes that a session has done something or is in another state, and tells its owner's pages.
	Changed(Session)
	// Archive opens one of a session's folders in its root's archive, which it creates if need be. The error is a [Refusal].
	Archive(Session, Shelf) (Folder, error)
	// Admit says whose sessions may run, and ends all others.
	Admit(ctx context.Context, allows func(owner int64) bool) error
	// EndIn ends the processes of a project's sessions, and with forget also deletes their records.
	EndIn(ctx context.Context, owner int64, project string, forget bool) error
}

// Shelf is a part of an archive.
type Shelf string

// The shelves. Pasted is one folder for all sessions: a file whose name begins with a session's id is deleted with it.
const (
	Records     Shelf = "sessions"
	Attachments Shelf = "attachments"
	Pasted      Shelf = "pasted"
)

// Folder is an open folder of an archive. Names have no slash, and no link is ever followed. Whatever
// is read from it is untrusted, since anyone who can write the project could have put it there.
type Folder interface {
	// Open is as [os.OpenFile], for a regular file with a single link and the mode 0600.
	Open(name string, flag int) (*os.File, error)
	Rename(from, to string) error
	Remove(name string) error
	List() ([]os.FileInfo, error)
	// Path is a file's on this machine, and Relative leads to it from the session's root.
	Path(name string) string
	Relative(name string) string
	Close() error
}
