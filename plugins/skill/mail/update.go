package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/sdk"
)

const maxUpdated = 200

type updateArguments struct {
	IDs    []string `json:"ids" jsonschema:"From mail_list, all of one folder"`
	Action string   `json:"action" enum:"mark_read,mark_unread,flag,unflag,archive,move,delete" jsonschema:"delete moves to Trash"`
	Folder string   `json:"folder,omitempty" jsonschema:"Where to move them"`
}

// batch is messages of one folder, which is open.
type batch struct {
	*mailbox
	first id
	uids  []imap.UID
	heads map[imap.UID]mailkit.Head
}

// gather finds all of the messages or none. Drop the mailbox afterwards.
func (s *skill) gather(ctx context.Context, names []string, mode access) (*batch, error) {
	b := &batch{}
	if err := b.parse(names); err != nil {
		return nil, err
	}
	var err error
	if b.mailbox, err = s.connect(ctx); err != nil {
		return nil, err
	}
	if err := b.load(mode); err != nil {
		b.drop()
		return nil, err
	}
	return b, nil
}

func (b *batch) parse(names []string) error {
	if len(names) == 0 || len(names) > maxUpdated {
		return fmt.Errorf("give from 1 to %d ids", maxUpdated)
	}
	for i, name := range names {
		at, err := parseID(name)
		if err != nil {
			return err
		}
		if i == 0 {
			b.first = at
		} else if at != b.id(at.uid) {
			return fmt.Errorf("%s and %s aren't of one folder: make a call for each", b.first, at)
		}
		if !slices.Contains(b.uids, at.uid) {
			b.uids = append(b.uids, at.uid)
		}
	}
	return nil
}

func (b *batch) id(uid imap.UID) id { return id{b.first.folder, b.first.validity, uid} }

func (b *batch) load(mode access) (err error) {
	if err := b.enter(b.first, mode); err != nil {
		return err
	}
	if b.heads, err = b.Heads(b.uids, "From", "To", "Subject"); err != nil {
		return err
	}
	for _, uid := range b.uids {
		if _, found := b.heads[uid]; !found {
			return fmt.Errorf("%s is no longer there, so nothing was changed", b.id(uid))
		}
	}
	return nil
}

func (s *skill) previewUpdate(ctx context.Context, call *sdk.Call, args updateArguments) (string, error) {
	b, err := s.gather(ctx, args.IDs, toLook)
	if err != nil {
		return "", err
	}
	defer b.drop()
	what := args.Action
	switch what {
	case "move":
		what += " to " + mailkit.OneLine(args.Folder)
	case "delete":
		what += " (move to Trash)"
	}
	out, zone := []string{what + ":\n"}, web.Zone(call)
	for _, uid := range b.uids {
		out = append(out, row(b.id(uid), b.heads[uid], zone))
	}
	return strings.Join(out, ""), nil
}

func (s *skill) update(ctx context.Context, _ *sdk.Call, args updateArguments) (string, error) {
	if args.Action == "move" && strings.TrimSpace(args.Folder) == "" {
		return "", errors.New("move needs a folder")
	}
	b, err := s.gather(ctx, args.IDs, toChange)
	if err != nil {
		return "", err
	}
	defer b.drop()
	var target string
	switch args.Action {
	case "mark_read", "mark_unread":
		return b.mark(imap.FlagSeen, args.Action == "mark_read")
	case "flag", "unflag":
		return b.mark(imap.FlagFlagged, args.Action == "flag")
	case "archive":
		target, err = b.provide(archive)
	case "delete":
		target, err = b.provide(trash)
	case "move":
		target, err = b.find(args.Folder)
	default:
		err = fmt.Errorf("there is no action %q", args.Action)
	}
	if err != nil {
		return "", err
	}
	return b.move(target)
}

// mark looks at the result, since a server says OK to a flag that it ignores.
func (b *batch) mark(flag imap.Flag, on bool) (string, error) {
	op, left := imap.StoreFlagsDel, &imap.SearchCriteria{Flag: []imap.Flag{flag}}
	if on {
		op, left = imap.StoreFlagsAdd, &imap.SearchCriteria{NotFlag: []imap.Flag{flag}}
	}
	if err := b.store(b.uids, op, flag); err != nil {
		return "", err
	}
	left.UID = []imap.UIDSet{imap.UIDSetNum(b.uids...)}
	unchanged, err := b.Search(left)
	if len(unchanged) > 0 {
		return "", fmt.Errorf("the server left %d of them as they were: %s may be read-only", len(unchanged), b.first.folder)
	}
	return fmt.Sprintf("Marked %d.", len(b.uids)), b.failure("show the new flags", err)
}

func (b *batch) move(target string) (string, error) {
	if target == b.first.folder {
		return "They are in " + target + " already, and stay there.", nil
	}
	set, caps := imap.UIDSetNum(b.uids...), b.Client.Caps()
	moved := fmt.Sprintf("Moved %d to %s, where the ids are new.", len(b.uids), target)
	if caps.Has(imap.CapMove) {
		_, err := b.Client.Move(set, target).Wait()
		return moved, b.failure("move to "+target, err)
	}
	// The library's stand-in for MOVE deletes even if the copy fails, and may expunge other messages.
	if _, err := b.Client.Copy(set, target).Wait(); err != nil {
		return "", b.failure("copy to "+target, err)
	}
	err := b.store(b.uids, imap.StoreFlagsAdd, imap.FlagDeleted)
	if err == nil && !caps.Has(imap.CapUIDPlus) {
		return moved + " The originals are marked as deleted, since this server can't remove only those.", nil
	} else if err == nil {
		err = b.failure("remove them", b.Client.UIDExpunge(set).Close())
	}
	if err != nil {
		return "", fmt.Errorf("they were copied to %s, and may still be in %s too. %s", target, b.first.folder, sdk.ErrorText(err))
	}
	return moved, nil
}
