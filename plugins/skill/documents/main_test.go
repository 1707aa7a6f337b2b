package main

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/reef/reef/plugins/internal/pdftext/pdftest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

var command = pdftest.Command("documents")

type (
	args = map[string]any
	rows = [][]any
)

// desk is the plugin's process, and a folder of files.
type desk struct {
	testing.TB
	dir     string
	process *plugintest.Process
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	return &desk{t, t.TempDir(), plugintest.Start(t, plugintest.Options{Command: command(t), DataDir: dataDir(t)})}
}

// dataDir outlasts the tests, so that PDFium isn't compiled at each run.
func dataDir(tb testing.TB) string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return tb.TempDir()
	}
	dir := filepath.Join(cache, "reef-test", "documents")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// compiling has one test compile PDFium for all.
var compiling sync.Once

func (d *desk) withPDFium() *desk {
	compiling.Do(func() {
		d.put("warm.pdf", "%PDF-")
		d.process.Call(d, "pdf_read", d.at("warm.pdf", nil))
	})
	return d
}

func (d *desk) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) put(name, content string) {
	d.Helper()
	d.must(os.MkdirAll(filepath.Dir(filepath.Join(d.dir, name)), 0o700))
	d.must(os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o600))
}

func (d *desk) get(name string) []byte {
	d.Helper()
	data, err := os.ReadFile(filepath.Join(d.dir, name))
	d.must(err)
	return data
}

func (d *desk) at(name string, more args) args {
	all := args{"path": plugintest.Path(d.dir, name), "pictures": plugintest.Path(d.dir, ".", "private")}
	maps.Copy(all, more)
	return all
}

func (d *desk) call(tool, name string, more args) string {
	d.Helper()
	return d.process.Succeeds(d, tool, d.at(name, more))
}

func (d *desk) fails(tool, name string, more args, reason string) {
	d.Helper()
	d.process.Fails(d, tool, d.at(name, more), reason)
}

func (d *desk) read(name string) string {
	d.Helper()
	return d.call("office_read", name, nil)
}

func (d *desk) write(name, markdown string) string {
	d.Helper()
	return d.call("document_write", name, args{"content": markdown})
}

func (d *desk) edit(name string, changes ...args) string {
	d.Helper()
	return d.call("spreadsheet_write", name, args{"sheets": changes})
}

// holds checks that the parts are in the text, in that order.
func (d *desk) holds(text string, parts ...string) {
	d.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			d.Errorf("%q is missing, or out of order, in:\n%s", part, text)
			return
		}
		rest = after
	}
}

func (d *desk) lacks(text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			d.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// readInParts follows each result's note to the next, and gives them all without the notes.
func (d *desk) readInParts(name string, limit int) (parts []string) {
	d.Helper()
	note := regexp.MustCompile(`(?:\n\[Cut short|\[There is more)\. Continue with (?:office_read, sheet "(.*)" and )?start (\d+)(?: and skip (\d+))?\]$`)
	for next := (args{}); len(parts) < 1000; {
		request := plugintest.Request(d, "office_read", d.at(name, next))
		request.MaxOutput = uint32(limit)
		response, err := reefv1.NewToolsClient(d.process).Call(d.Context(), request)
		d.must(err)
		text := response.GetOutput()
		if response.GetFailed() || len(text) > limit {
			d.Fatalf("%d bytes of %d: %s", len(text), limit, text)
		}
		match := note.FindStringSubmatch(text)
		if match == nil {
			return append(parts, text)
		}
		start, _ := strconv.Atoi(match[2])
		skip, _ := strconv.Atoi(match[3])
		parts, next = append(parts, strings.TrimSuffix(text, match[0])), args{"sheet": match[1], "start": start, "skip": skip}
	}
	d.Fatal("the parts don't end")
	return nil
}

func (d *desk) unzip(name string) map[string]string {
	d.Helper()
	data := d.get(name)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	d.must(err)
	parts := map[string]string{}
	for _, f := range archive.File {
		r, err := f.Open()
		d.must(err)
		content, err := io.ReadAll(r)
		d.must(err)
		parts[f.Name] = string(content)
	}
	return parts
}

// rezip replaces or adds parts of a file.
func (d *desk) rezip(name string, changed map[string]string) {
	d.Helper()
	parts := d.unzip(name)
	maps.Copy(parts, changed)
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for part, content := range parts {
		w, err := archive.Create(part)
		d.must(err)
		_, err = io.WriteString(w, content)
		d.must(err)
	}
	d.must(archive.Close())
	d.put(name, file.String())
}

func TestConformance(t *testing.T) {
	d := newDesk(t)
	d.write("a.docx", "Hello")
	plugintest.Tools(t, plugintest.Manifest(t, plugin()), plugintest.Options{},
		plugintest.ToolCall{Tool: "office_read", Args: d.at("a.docx", nil), Want: "Hello"},
		plugintest.ToolCall{Tool: "document_write", Args: d.at("b.pptx", args{"content": "# Hi"}), Want: "1 slide"},
		plugintest.ToolCall{Tool: "spreadsheet_write", Args: d.at("c.xlsx", args{"sheets": []args{{"rows": rows{{1}}}}}), Want: "Sheet1!A"},
	)
}
