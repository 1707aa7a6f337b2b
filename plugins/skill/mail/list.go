package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/reef/reef/plugins/internal/mailkit"
	"github.com/reef/reef/plugins/skill/internal/web"
	"github.com/reef/reef/sdk"
)

const (
	defaultLimit = 20
	// maxListed is the most of a subject that a list shows.
	maxListed  = 160
	timeLayout = "2006-01-02 15:04"
)

type listArguments struct {
	Folders bool   `json:"folders,omitempty" jsonschema:"List the folders instead"`
	Folder  string `json:"folder,omitempty" jsonschema:"A name, or sent, drafts, archive, junk, trash. Default INBOX"`
	Query   string `json:"query,omitempty" jsonschema:"Words that must all be in it; \"a phrase\""`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	Subject string `json:"subject,omitempty"`
	Since   string `json:"since,omitempty" jsonschema:"YYYY-MM-DD"`
	Before  string `json:"before,omitempty" jsonschema:"YYYY-MM-DD"`
	Unread  bool   `json:"unread,omitempty"`
	Flagged bool   `json:"flagged,omitempty"`
	Limit   int    `json:"limit,omitempty" default:"20" min:"1" max:"200"`
	Cursor  string `json:"cursor,omitempty"`
}

func (s *skill) list(ctx context.Context, call *sdk.Call, args listArguments) (string, error) {
	criteria, err := args.criteria()
	if err != nil {
		return "", err
	}
	box, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	defer box.drop()
	if args.Folders {
		return s.paged(call, args.Cursor, func() (string, error) {
			all, err := box.folders(true)
			return all.String(), err
		})
	}
	found, err := box.search(args.Folder, criteria)
	if err != nil {
		return "", err
	}
	return found.page(call, args.Cursor, cmp.Or(args.Limit, defaultLimit))
}

func (a listArguments) criteria() (*imap.SearchCriteria, error) {
	c := &imap.SearchCriteria{NotFlag: []imap.Flag{imap.FlagDeleted}}
	addTerms(c, a.Query)
	for key, value := range map[string]string{"From": a.From, "To": a.To, "Subject": a.Subject} {
		if value = mailkit.OneLine(value); value != "" {
			c.Header = append(c.Header, imap.SearchCriteriaHeaderField{Key: key, Value: value})
		}
	}
	if a.Unread {
		c.NotFlag = append(c.NotFlag, imap.FlagSeen)
	}
	if a.Flagged {
		c.Flag = []imap.Flag{imap.FlagFlagged}
	}
	return c, cmp.Or(parseDay(a.Since, &c.Since), parseDay(a.Before, &c.Before))
}

var term = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:(from|to|cc|subject):\s*)?(?:["“”„]([^"“”„]*)["“”„]?|([^\s\pZ"“”„]+))`)
})

// addTerms takes a query's words and its phrases in quotes, each of which may follow a field's name, as in from:ann.
func addTerms(c *imap.SearchCriteria, query string) {
	for _, match := range term().FindAllStringSubmatch(query, -1) {
		switch key, words := match[1], mailkit.OneLine(match[2]+match[3]); {
		case words == "":
		case key == "":
			c.Text = append(c.Text, words)
		default:
			c.Header = append(c.Header, imap.SearchCriteriaHeaderField{Key: key, Value: words})
		}
	}
}

func parseDay(text string, day *time.Time) (err error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	if *day, err = time.Parse(time.DateOnly, text); err != nil {
		return fmt.Errorf("%q isn't a day: write it like 2026-03-31", text)
	}
	return nil
}

// matches are the messages that a search found, newest first.
type matches struct {
	box      *mailbox
	folder   string
	validity uint32
	uids     []imap.UID
}

func (m *mailbox) search(folder string, criteria *imap.SearchCriteria) (found matches, err error) {
	found.box = m
	if found.folder, err = m.find(folder); err != nil {
		return found, err
	}
	if found.validity, err = m.open(found.folder, toLook); err != nil {
		return found, err
	}
	found.uids, err = m.oldestFirst(criteria)
	slices.Reverse(found.uids)
	return found, m.failure("search", err)
}

// oldestFirst has the server sort if it can: by UID alone, an old message that was moved here counts as new.
func (m *mailbox) oldestFirst(criteria *imap.SearchCriteria) ([]imap.UID, error) {
	if !m.Client.Caps().Has(imap.CapSort) {
		return m.Search(criteria)
	}
	numbers, err := m.Client.UIDSort(&imapclient.SortOptions{SearchCriteria: criteria, SortCriteria: []imapclient.SortCriterion{{Key: imapclient.SortKeyArrival}}}).Wait()
	uids := make([]imap.UID, len(numbers))
	for i, n := range numbers {
		uids[i] = imap.UID(n)
	}
	return uids, err
}

func (f matches) id(uid imap.UID) id { return id{f.folder, f.validity, uid} }

// page's cursor is the first message that wasn't shown. So it holds while mail comes in, or those shown are moved.
func (f matches) page(call *sdk.Call, cursor string, limit int) (string, error) {
	rest := f.uids
	if cursor != "" {
		at, _ := parseID(cursor) // A bad one matches nothing.
		start := slices.Index(rest, at.uid)
		if start < 0 || at != f.id(at.uid) {
			return "", errors.New("that cursor is out of date, or of another search: list again without it")
		}
		rest = rest[start:]
	}
	if len(rest) == 0 {
		return "No messages match in " + f.folder + ".", nil
	}
	shown := rest[:min(limit, len(rest))]
	heads, err := f.box.Heads(shown, "From", "To", "Subject")
	if err != nil {
		return "", err
	}
	const more = "[For older ones, call again with the same arguments and cursor %q]"
	zone, room := web.Zone(call), call.MaxOutput-len(fmt.Sprintf(more, f.id(1<<31)))
	out := fmt.Appendf(nil, "%d in all, each as: id | arrived | from | to | subject | notes\n", len(f.uids))
	for i, uid := range shown {
		if h, found := heads[uid]; found {
			line := row(f.id(uid), h, zone)
			if i > 0 && len(out)+len(line) > room {
				break
			}
			out = append(out, line...)
		}
		rest = rest[1:]
	}
	if len(rest) > 0 {
		out = fmt.Appendf(out, more, f.id(rest[0]))
	}
	return string(out), nil
}

func row(at id, h mailkit.Head, zone *time.Location) string {
	notes := sizeOf(h.Size)
	if !h.Flagged(imap.FlagSeen) {
		notes += ", unread"
	}
	if h.Flagged(imap.FlagFlagged) {
		notes += ", flagged"
	}
	if h.Flagged(imap.FlagAnswered) {
		notes += ", answered"
	}
	cell := func(key string, limit int) string { return strings.ReplaceAll(field(h, key, limit), "|", "¦") }
	return strings.Join([]string{
		at.String(), h.Arrived.In(zone).Format(timeLayout), cell("From", maxListed/2), cell("To", maxListed/4), cell("Subject", maxListed), notes,
	}, " | ") + "\n"
}

// field is a header's, decoded and on one line. All but Subject and Date hold addresses.
func field(h mailkit.Head, key string, limit int) string {
	text, _ := h.Text(key) // In an unknown charset, it stays as it came.
	if text != "" && key != "Subject" && key != "Date" {
		if addresses, _ := h.AddressList(key); len(addresses) > 0 {
			text = strings.Join(each(addresses, describe), "; ")
		} else {
			text = fmt.Sprintf("no valid address, but %q", text)
		}
	}
	return mailkit.Clip(mailkit.OneLine(text), limit)
}
