package email

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message/mail"

	"github.com/reef/reef/plugins/internal/mailkit"
)

const (
	day = 24 * time.Hour
	// A mail's date is this close to its arrival. The span is less than the host's memory for repeats, so no copy counts twice.
	maxTransit, maxSkew = 4 * day, day
)

// guard decides from its header whether a mail is a person's, and was meant for the bot.
type guard struct {
	// own is the bot's addresses, without tags.
	own []string
	// server is the receiving server's authserv-id, if that is known.
	server string
}

var errNoVerdict = errors.New("the server gave no DKIM or DMARC verdict that can be trusted; `host channel doctor email` says more")

// admit gives the proven sender of a mail, or the reason to skip it. Reply-To and Sender prove nothing, and are never read.
func (g guard) admit(h mail.Header, arrived time.Time) (*mail.Address, error) {
	from, err := author(h)
	if err != nil {
		return nil, err
	}
	domain, verdict := mailkit.DomainOf(from.Address), verdictOf(h, g.server)
	naming := g.headerNamingBot(h)
	date, _ := h.Date() // Without one, it is too old.
	switch {
	case g.isOwn(from):
		return nil, errors.New("it is from the agent's own address")
	case automatic(h, from.Address):
		return nil, errors.New("it is an automatic reply, a bounce or a list's")
	case len(verdict) == 0:
		return nil, errNoVerdict
	case !verdict.proves(domain):
		return nil, errors.New("neither DMARC nor DKIM passed for the sender's domain: if the mail is truly from there, set up DKIM")
	case naming == "":
		return nil, errors.New("neither To nor Cc has from_address")
	case date.Before(arrived.Add(-maxTransit)) || date.After(arrived.Add(maxSkew)):
		return nil, errors.New("its date is far from when it arrived")
	case verdict.direct(from.Address, h.Get("Return-Path")):
		return from, nil
	}
	if gap := unsigned(h, domain, naming, "Date", "Subject", "Content-Type", "Content-Transfer-Encoding"); gap != "" {
		return nil, fmt.Errorf("the server doesn't say that SPF passed for the sender's address, and its signature leaves out %s", gap)
	}
	return from, nil
}

// author is the one address in From.
func author(h mail.Header) (*mail.Address, error) {
	// A signature covers the last of each of these, and a reader sees the first.
	for _, key := range []string{"From", "To", "Cc", "Date", "Subject", "Content-Type", "Content-Transfer-Encoding"} {
		if len(h.Values(key)) > 1 {
			return nil, fmt.Errorf("it has several %s lines", key)
		}
	}
	list := addresses(h, "From")
	if len(list) != 1 {
		return nil, errors.New("its From line isn't one address")
	}
	from := &mail.Address{Name: list[0].Name, Address: canonical(list[0].Address)}
	// An address that an encoded word spells out isn't the one that the server judged.
	spelled := strings.Contains(canonical(h.Get("From")), from.Address) && !strings.Contains(from.Address, "\uFFFD")
	if !spelled || !mailkit.IsPlain(from.Address) || !mailkit.IsASCII(mailkit.DomainOf(from.Address)) {
		return nil, errors.New("its sender's address could be mistaken for another")
	}
	return from, nil
}

// addresses lets a name be in any charset.
func addresses(h mail.Header, key string) []*mail.Address {
	list, _ := mail.ParseAddressList(strings.ToValidUTF8(h.Get(key), "\uFFFD"))
	return list
}

func (g guard) isOwn(a *mail.Address) bool {
	return slices.Contains(g.own, mailkit.Untagged(a.Address))
}

func (g guard) headerNamingBot(h mail.Header) string {
	for _, key := range []string{"To", "Cc"} {
		if slices.ContainsFunc(addresses(h, key), g.isOwn) {
			return key
		}
	}
	return ""
}

// automatic knows the marks of RFC 3834, and those that were in use before it.
func automatic(h mail.Header, from string) bool {
	submitted, _, _ := strings.Cut(withoutComments(h.Get("Auto-Submitted")), ";")
	kind, _, _ := h.ContentType()
	local, _, _ := strings.Cut(mailkit.Untagged(from), "@")
	return h.Has("Auto-Submitted") && canonical(submitted) != "no" ||
		kind == "multipart/report" || strings.TrimSpace(h.Get("Return-Path")) == "<>" ||
		slices.Contains([]string{"bulk", "junk", "list", "auto_reply"}, canonical(h.Get("Precedence"))) ||
		slices.ContainsFunc([]string{"List-Id", "List-Post", "List-Unsubscribe", "X-Autoreply", "X-Autorespond", "X-Failed-Recipients"}, h.Has) ||
		slices.Contains([]string{"mailerdaemon", "noreply", "donotreply"}, strings.NewReplacer("-", "", "_", "", ".", "").Replace(local))
}

// unsigned names what a domain's signatures leave out of the body and these headers, and whoever passed the mail on could so
// have changed. A verdict needn't say which signature passed, so they all count.
func unsigned(h mail.Header, domain string, keys ...string) string {
	for _, signature := range h.Values("DKIM-Signature") {
		tags := map[string]string{}
		for tag := range strings.SplitSeq(strings.Join(strings.Fields(signature), ""), ";") {
			name, value, _ := strings.Cut(tag, "=")
			tags[name] = strings.ToLower(value)
		}
		if !related(domain, tags["d"]) {
			continue
		} else if tags["l"] != "" {
			return "some of the body"
		}
		for _, key := range keys {
			// With its Content-Type taken away, a mail's attachments would be its text.
			if (h.Has(key) || key == "Content-Type") && !slices.Contains(strings.Split(tags["h"], ":"), strings.ToLower(key)) {
				return key
			}
		}
	}
	return ""
}
