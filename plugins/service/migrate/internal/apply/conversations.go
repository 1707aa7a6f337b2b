package apply

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
	"github.com/reef/reef/proto/reefv1"
)

// sessions are the names that are taken in Reef.
type sessions map[string]bool

func (a *agent) bringConversations(ctx context.Context) error {
	ctx = a.addressed(ctx)
	taken := sessions{}
	if len(a.Conversations) > 0 && !a.absent {
		held, err := a.control.ListSessions(ctx, &reefv1.SessionQuery{})
		if err != nil {
			return err
		}
		for _, session := range held.GetSessions() {
			taken[session.GetName()] = true
		}
	}
	for _, c := range a.Conversations {
		if err := cmp.Or(ctx.Err(), a.bringConversation(ctx, c, taken)); err != nil {
			return err
		}
	}
	return nil
}

// bringConversation adds what was said since the last run, unless the conversation has gone on in Reef.
// Its mark is the digest of its text, and then its name in Reef.
func (a *agent) bringConversation(ctx context.Context, c plan.Conversation, taken sessions) error {
	it := thing{conversations, c.ID}
	messages, err := c.Messages()
	if err != nil {
		return a.refused(ctx, it, err)
	}
	remarks, sum := remarksOf(messages)
	before, name, known := strings.Cut(a.recall(it), " ")
	names := []string{name}
	switch {
	case len(remarks) == 0:
		return nil
	case !known:
		names = a.sessionNames(c)
	case !taken[name]:
		a.keep(it, removedSince)
		return nil
	case before == sum:
		a.count(it).Already++
		return nil
	}
	for _, name := range names {
		added, err := a.importSession(ctx, &reefv1.SessionImport{Name: name, Title: valid(c.Title), Remarks: remarks, Preview: a.report.DryRun})
		switch code := status.Code(err); {
		case code == codes.AlreadyExists:
			continue
		case code == codes.ResourceExhausted:
			a.leave(it, "it has more than 64 MiB of text")
			return nil
		case err != nil:
			return err
		case added == 0:
			a.count(it).Already++
			return a.ledger.note(a.entry(it), sum+" "+name)
		}
		return a.brought(it, sum+" "+name)
	}
	a.keep(it, "it has gone on differently in Reef and in the source")
	return nil
}

func (a *agent) importSession(ctx context.Context, session *reefv1.SessionImport) (added uint32, err error) {
	if a.absent {
		return uint32(len(session.GetRemarks())), nil
	}
	imported, err := a.control.ImportSession(ctx, session)
	return imported.GetAdded(), err
}

// sessionNames are where a conversation may go, the best first. It goes on in its chat, unless Reef has another bot there.
func (a *agent) sessionNames(c plan.Conversation) (names []string) {
	const longest = 128
	fits := func(name string) bool {
		return len(name) <= longest && name == valid(name) && !strings.ContainsFunc(name, unicode.IsControl)
	}
	chat, channel := c.Channel+":"+c.Chat, thing{settings, channels + "." + c.Channel}
	if c.Chat != "" && fits(chat) && (a.recall(channel) != "" || findUnit(a.held, channel.name) == nil) {
		names = append(names, chat)
	}
	if own := a.report.Product + "-" + c.ID; fits(own) {
		names = append(names, own)
	}
	return append(names, a.report.Product+"-"+digest(a.report.Source, c.ID))
}

// remarksOf joins neighbouring messages of one side, since some services need the two to take turns.
func remarksOf(messages []plan.Message) (remarks []*reefv1.Remark, sum string) {
	var texts [][]string
	at := time.Now()
	for _, m := range messages {
		text := valid(m.Text)
		if strings.TrimSpace(text) == "" {
			continue
		} else if m.Sender != "" && !m.FromAgent {
			text = fmt.Sprintf("%s: %s", valid(m.Sender), text)
		}
		if m.Time.Unix() > 0 {
			at = m.Time
		}
		if len(remarks) == 0 || remarks[len(remarks)-1].GetFromAgent() != m.FromAgent {
			remarks, texts = append(remarks, &reefv1.Remark{FromAgent: m.FromAgent, Time: at.Unix()}), append(texts, nil)
		}
		texts[len(texts)-1] = append(texts[len(texts)-1], text)
	}
	for i, remark := range remarks {
		remark.Text = strings.Join(texts[i], "\n\n")
	}
	return remarks, digest(texts)
}
