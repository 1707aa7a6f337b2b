//go:build !wasm

package sdk

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"github.com/reef/reef/proto/lines"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/kv"
)

// HostClient calls the host. A module's has the unary methods only.
type HostClient = reefv1.HostClient

// ControlClient calls Control. A module has none.
type ControlClient = reefv1.ControlClient

func (s *server) connect(req *reefv1.ConfigureRequest) error {
	if err := claimData(req.GetDataDir(), s.plugin.DataFormat); err != nil {
		return err
	}
	db := kv.Open(req.GetDataDir())
	s.store = func(scope string) Store { return db.Scope(scope) }
	s.env.DataDir, s.env.folders, s.env.HTTP = req.GetDataDir(), req.GetFolders(), &http.Client{}
	s.env.BoardTypes = req.GetBoardTypes()
	for _, dir := range req.GetDatasheets() {
		s.env.Datasheets = append(s.env.Datasheets, PathOf(manifest.ResolvedPath{Root: dir, Relative: ".", Name: dir}))
	}
	if req.GetHostSocket() == "" {
		return nil
	}
	conn, err := reefv1.Dial(req.GetHostSocket(), os.Getenv(reefv1.EnvToken))
	s.env.Host, s.env.Control = reefv1.NewHostClient(conn), reefv1.NewControlClient(conn)
	return err
}

// Folder is one of Permissions.Folders, named as it is written there.
func (e Env) Folder(name string) (Path, error) {
	i := slices.IndexFunc(e.plugin.Permissions.Folders, func(f manifest.Folder) bool { return f.Path == name })
	if i < 0 {
		return Path{}, fmt.Errorf("the folder %s isn't granted: the plugin must name it in its permissions", name)
	}
	root := name
	if key, ok := strings.CutPrefix(name, "{"); ok {
		var err error
		if root, err = e.setting(strings.TrimSuffix(key, "}")); err != nil {
			return Path{}, err
		}
	}
	if e.plugin.Permissions.Folders[i].OfFile {
		root = filepath.Dir(root)
	}
	// Only the host knows what ~ and a relative path start from. A test gives absolute ones.
	return PathOf(manifest.ResolvedPath{Root: cmp.Or(e.folders[name], root), Relative: ".", Name: root}), nil
}

// WebSocket is an open connection. One goroutine may read while others write.
type WebSocket struct {
	conn   *websocket.Conn
	detach func() bool
}

// DialWebSocket connects to one of Permissions.Hosts. The connection ends with the context.
func (e Env) DialWebSocket(ctx context.Context, url string, header http.Header, protocols ...string) (*WebSocket, error) {
	conn, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: e.HTTP, HTTPHeader: header, Subprotocols: protocols}) //nolint:bodyclose // Dial does.
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(lines.MaxSocketMessage)
	return &WebSocket{conn: conn, detach: context.AfterFunc(ctx, func() { _ = conn.CloseNow() })}, nil
}

// Read waits for a message. The error is [io.EOF] after a normal close. If the context ends, so does the connection.
func (w *WebSocket) Read(ctx context.Context) (data []byte, binary bool, err error) {
	kind, data, err := w.conn.Read(ctx)
	if websocket.CloseStatus(err) == websocket.StatusNormalClosure {
		err = io.EOF
	}
	return data, kind == websocket.MessageBinary, err
}

// Write sends a message.
func (w *WebSocket) Write(ctx context.Context, data []byte, binary bool) error {
	if binary {
		return w.conn.Write(ctx, websocket.MessageBinary, data)
	}
	return w.conn.Write(ctx, websocket.MessageText, data)
}

// Close ends the connection.
func (w *WebSocket) Close() error {
	w.detach()
	return w.conn.Close(websocket.StatusNormalClosure, "")
}
