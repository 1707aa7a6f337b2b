package mail

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/plugins/internal/mailkit/mailtest"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest"
)

const ann, bo = "ann@example.com", "bo@example.net"

type object = map[string]any

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

// fixture is the skill's process, and an account on Dovecot.
type fixture struct {
	testing.TB
	*mailtest.Provider
	options plugintest.Options
	process *plugintest.Process
	root    string
}

func newFixture(t *testing.T, serverConfig ...string) *fixture {
	t.Parallel()
	f := &fixture{TB: t, Provider: mailtest.NewProvider(t, serverConfig...), root: t.TempDir()}
	f.options = plugintest.Options{Env: f.Env(), DataDir: t.TempDir()}
	f.restart(nil)
	return f
}

func (f *fixture) restart(changes object) {
	if f.process != nil {
		f.process.Kill()
	}
	settings := f.Settings(object{"save_sent": true, "smtp_tls": true})
	maps.Copy(settings, changes)
	f.options.Config = settings
	f.process = plugintest.Start(f, f.options)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("got %v, want %v", got, want)
	}
}

func (f *fixture) holds(text string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			f.Errorf("%q is missing from:\n%.2000s", want, text)
		}
	}
}

func (f *fixture) call(tool string, args object) string {
	f.Helper()
	return f.process.Succeeds(f, tool, args)
}

func (f *fixture) fails(tool string, args object, reason string) {
	f.Helper()
	f.process.Fails(f, tool, args, reason)
}

// within calls a tool with little room for its result.
func (f *fixture) within(limit int, tool string, args object) string {
	f.Helper()
	request := plugintest.Request(f, tool, args)
	request.MaxOutput = uint32(limit)
	response, err := reefv1.NewToolsClient(f.process).Call(f.Context(), request)
	if f.must(err); response.GetFailed() || len(response.GetOutput()) > limit {
		f.Fatalf("got %d bytes: %s", len(response.GetOutput()), response.GetOutput())
	}
	return response.GetOutput()
}

func (f *fixture) preview(tool string, args object) string {
	response, err := reefv1.NewToolsClient(f.process).Preview(f.Context(), plugintest.Request(f, tool, args))
	f.must(err)
	return response.GetOutput()
}

func (f *fixture) path(name string) manifest.ResolvedPath { return plugintest.Path(f.root, name) }

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// receive puts a mail in the inbox, and gives its id.
func (f *fixture) receive(text string) string {
	f.Helper()
	f.Append(inbox, crlf(text), nil)
	return column(f.call("mail_list", nil), 0)[0]
}

func note(subject string) string {
	return "From: Ann <" + ann + ">\nTo: " + mailtest.Address + "\nSubject: " + subject + "\n\nAbout " + subject + ".\n"
}

func withFile(text, name, kind, data string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(data))
	var lines strings.Builder
	for line := range slices.Chunk([]byte(encoded), 76) {
		lines.Write(line)
		lines.WriteByte('\n')
	}
	return "From: " + ann + "\nSubject: A file\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n" + text + "\n--b\nContent-Type: " + kind +
		"\nContent-Disposition: attachment; filename=\"" + name + "\"\nContent-Transfer-Encoding: base64\n\n" + lines.String() + "--b--\n"
}

func column(list string, n int) (cells []string) {
	for _, line := range strings.Split(list, "\n")[1:] {
		if row := strings.Split(line, " | "); len(row) > n && len(row) > 1 {
			cells = append(cells, row[n])
		}
	}
	return cells
}

func (f *fixture) subjects(args object) []string {
	f.Helper()
	return column(f.call("mail_list", args), 4)
}

var cursorNote = regexp.MustCompile(`\n?\[[^\n]*cursor "(.*)"\]$`)

func cursorOf(part string) string {
	if match := cursorNote.FindStringSubmatch(part); match != nil {
		return match[1]
	}
	return ""
}

// count includes the messages that are marked as deleted.
func (f *fixture) count(folder string) uint32 {
	f.Helper()
	status, err := f.Client.Status(folder, &imap.StatusOptions{NumMessages: true}).Wait()
	f.must(err)
	return *status.NumMessages
}

func TestConformance(t *testing.T) {
	f := newFixture(t)
	id, m := f.receive(note("tides")), plugintest.Manifest(t, Plugin())
	plugintest.Tools(t, m, f.options,
		plugintest.ToolCall{Tool: "mail_list", Want: "tides"}, plugintest.ToolCall{Tool: "mail_read", Args: object{"id": id}, Want: "About tides"})
	for _, tool := range m.Tools {
		if !tool.Private || !tool.Outside {
			t.Errorf("%s must be private and outside", tool.Name)
		}
	}
}
