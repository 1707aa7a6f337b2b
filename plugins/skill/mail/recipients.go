package mail

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/emersion/go-message/mail"

	"github.com/reef/reef/plugins/internal/mailkit"
)

const (
	maxRecipients = 500
	// maxAddress is SMTP's limit.
	maxAddress, maxName = 254, 100
)

type recipients struct{ to, cc, bcc []*mail.Address }

type addressField struct {
	key       string
	addresses *[]*mail.Address
}

func (r *recipients) fields() []addressField {
	return []addressField{{"To", &r.to}, {"Cc", &r.cc}, {"Bcc", &r.bcc}}
}

func (r *recipients) all() []*mail.Address { return slices.Concat(r.to, r.cc, r.bcc) }

// parse takes a list for each of the fields.
func (r *recipients) parse(lists ...string) (err error) {
	for i, f := range r.fields() {
		list := strings.Trim(strings.ReplaceAll(lists[i], ";", ","), ", \t\r\n")
		if list == "" {
			continue
		}
		if *f.addresses, err = mail.ParseAddressList(list); err != nil || strings.ContainsAny(list, "\r\n") {
			return fmt.Errorf(`%s isn't a list of addresses: write it like ann@example.com, "Lee, Bo" <bo@example.com>`, strings.ToLower(f.key))
		}
	}
	return nil
}

// answer adds those to whom a reply goes: the sender, unless To was given, and for all, the others but the owner.
func (r *recipients) answer(h mail.Header, all bool, own []string) (err error) {
	list := func(key string) []*mail.Address {
		addresses, fault := h.AddressList(key)
		if fault != nil {
			err = fmt.Errorf("the message's %s can't be read as addresses: give to and cc, without reply_all", key)
		}
		return addresses
	}
	isOwn := func(a *mail.Address) bool { return slices.Contains(own, mailkit.Untagged(a.Address)) }
	if len(r.to) == 0 {
		switch from, _ := h.AddressList("From"); {
		case slices.ContainsFunc(from, isOwn): // A reply to the owner's own message follows it.
			r.to = list("To")
		case h.Get("Reply-To") != "":
			r.to = list("Reply-To")
		default:
			r.to = list("From")
		}
	}
	if all {
		r.cc = append(r.cc, slices.DeleteFunc(append(list("To"), list("Cc")...), isOwn)...)
	}
	return err
}

// settle keeps each address once, and checks it, whoever wrote it. One that Bcc names stays hidden.
func (r *recipients) settle() error {
	seen := map[string]bool{}
	for _, addresses := range []*[]*mail.Address{&r.to, &r.bcc, &r.cc} {
		*addresses = slices.DeleteFunc(*addresses, func(a *mail.Address) bool {
			repeated := seen[key(a)]
			seen[key(a)] = true
			return repeated
		})
	}
	if len(seen) > maxRecipients {
		return fmt.Errorf("it has %d recipients, and may have %d", len(seen), maxRecipients)
	}
	for _, a := range r.all() {
		if len(a.Address) > maxAddress || !mailkit.IsPlain(a.Address) || strings.ContainsFunc(a.Address, isUnseen) {
			return fmt.Errorf("%q isn't a plain mail address", mailkit.Clip(a.Address, maxAddress))
		}
		a.Name = mailkit.Clip(mailkit.OneLine(a.Name), maxName)
	}
	return nil
}

func isUnseen(r rune) bool { return !unicode.IsPrint(r) }

func key(a *mail.Address) string { return strings.ToLower(a.Address) }

func bare(a *mail.Address) string { return a.Address }

// describe puts the address first, since a name can look like one.
func describe(a *mail.Address) string {
	address := a.Address
	if !mailkit.IsPlain(address) { // The part before the @ may hold anything, in quotes.
		address = fmt.Sprintf("an odd address at %q: %q", mailkit.DomainOf(address), address)
	}
	if a.Name == "" {
		return address
	}
	return fmt.Sprintf("%s, named %q", address, a.Name)
}

func each(addresses []*mail.Address, text func(*mail.Address) string) (texts []string) {
	for _, a := range addresses {
		texts = append(texts, text(a))
	}
	return texts
}
