package imessage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/channel/internal/phone"
	"github.com/reef/reef/plugins/internal/attached"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

// In a chat with oneself, the agent's messages come back like the owner's. These marks start them, and outlast a restart.
const (
	// textMark is invisible. It also shows whom a reply in a group answers, and keeps a text from being read as an option.
	textMark = "\u2060"
	fileMark = "reef-"
)

// These scripts take a number of bytes from stdin, and hand them to the command that follows their own arguments.
const (
	withText = `text=$(head -c "$1") && shift && exec "$@" --text "$text"`
	withFile = `file=$TMPDIR/$2 && head -c "$1" >"$file" && shift 2 && exec "$@" --file "$file"`
)

// AppleScript's error numbers.
const (
	notPermitted = "-1743"
	noSuchObject = "-1728"
)

const (
	runTime   = 3 * time.Minute
	chunkSize = 1 << 20
	maxOutput = 4 << 10
)

// Deliver gives no id: Messages tells none.
func (a *app) Deliver(ctx context.Context, out *reefv1.Outbound) (string, error) {
	id, sms := phone.Recipient(out.GetAddress())
	to, err := target(id, sms)
	if err != nil {
		return "", err
	}
	before, err := a.end(ctx)
	if err != nil {
		return "", err
	}
	text := strings.ReplaceAll(out.GetText(), "\x00", "")
	if strings.HasPrefix(text, "-") || !a.isAnother(ctx, manifest.Addresses.Canonical(id)) {
		text = textMark + text
	}
	script, data, name := withText, []byte(text), []string(nil)
	if files := out.GetAttachments(); len(files) > 0 {
		script, data, text, name = withFile, files[0].GetData(), "", []string{fileName(files[0])}
	}
	err = a.run(ctx, data, slices.Concat([]string{"sh", "-c", script, "sh", strconv.Itoa(len(data))}, name, []string{a.Command, "send", "--db", a.DBPath}, to)...)
	switch {
	case chatapi.Is(err, chatapi.Interrupted) && a.wasSent(ctx, before.Row, id, text, name):
		return "", nil
	case chatapi.Is(err, chatapi.Unreachable) && isGroup(id) && strings.Contains(err.Error(), noSuchObject):
		return "", reefv1.Failf(chatapi.NotFound, "Messages has no group %s", id)
	}
	return "", err
}

func isGroup(id string) bool { return strings.Contains(id, ";+;") }

// target always names the service, or imsg might fall back to SMS, which isn't encrypted.
func target(id string, sms bool) ([]string, error) {
	switch person := manifest.Addresses.Canonical(id); {
	case strings.HasPrefix(id, "-") || !strings.ContainsAny(person, "+@"):
		return nil, reefv1.Failf(chatapi.NotFound, "%q is no phone number, Apple ID or group", id)
	case isGroup(id):
		return []string{"--chat-guid", id}, nil
	case sms:
		return []string{"--to", person, "--service", "sms"}, nil
	default:
		return []string{"--to", person, "--service", "imessage"}, nil
	}
}

// wasSent looks for a send among the rows after one. Some versions of imsg fail to find their own, and report a failure.
func (a *app) wasSent(ctx context.Context, after int64, to, text string, names []string) bool {
	rows, _ := a.rows(ctx, "WHERE m.ROWID > ? AND m.is_from_me", after) // What can't be read stays in doubt.
	return slices.ContainsFunc(rows, func(m row) bool {
		there := m.chatGUID == to || manifest.Addresses.Canonical(m.chatName) == manifest.Addresses.Canonical(to)
		return there && words(m.text) == words(text) && slices.EqualFunc(m.files, names, func(f file, name string) bool { return f.Name == name })
	})
}

func fileName(file *reefv1.Attachment) string {
	return fileMark + strings.Map(func(r rune) rune {
		if r == '/' || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, file.GetName())
}

// run has the host start a program. imsg reads the database, and copies what it sends among the attachments.
func (a *app) run(ctx context.Context, stdin []byte, argv ...string) error {
	ctx, cancel := context.WithTimeout(ctx, runTime)
	defer cancel()
	server := &reefv1.Server{Name: "imessage", Argv: argv, Read: []string{filepath.Clean(a.folder.Name())}, Standalone: true, Finishes: true, ControlsApps: true}
	if _, err := a.folder.Stat(attachments); err == nil {
		server.Write = []string{filepath.Join(a.folder.Name(), attachments)}
	}
	imsg, err := attached.Start(ctx, a.env.Host, server)
	if err != nil {
		return reefv1.Failf(chatapi.Unreachable, "imsg can't be started: %s", reefv1.ErrorText(err))
	}
	for chunk := range slices.Chunk(stdin, chunkSize) {
		_, _ = imsg.Write(chunk) // It never fails.
	}
	for output, more := []byte{}, make([]byte, maxOutput); ; {
		n, err := imsg.Read(more)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explain(err, string(output))
		}
		output = append(output, more[:n]...)
		output = output[max(len(output)-maxOutput, 0):]
	}
}

func explain(err error, output string) error {
	imsg, cause := chatapi.Service{Name: "imsg"}, reefv1.ErrorText(err)
	switch code := status.Code(err); {
	case code == codes.NotFound:
		return imsg.Fail(chatapi.Unreachable, "isn't installed: install it, or put its path in `command`", "")
	case strings.Contains(output, notPermitted):
		return imsg.Fail(chatapi.Auth, "may not control Messages: allow it in System Settings, under Automation", "")
	case strings.Contains(output, "(not_started)"):
		return imsg.Fail(chatapi.Unreachable, "couldn't reach Messages", output)
	case code == codes.Unknown && !strings.Contains(cause, "exited"):
		return imsg.Fail(chatapi.Unreachable, "can't be started", cause)
	}
	return imsg.Fail(chatapi.Interrupted, "failed", cmp.Or(strings.TrimSpace(output), cause))
}
