package email

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-msgauth/authres"

	"github.com/reef/reef/plugins/internal/mailkit"
)

const (
	resultsHeader = "Authentication-Results"
	// nameless stands for the authserv-id that Microsoft's servers leave out.
	nameless = "microsoft"
	iCloud   = "icloud.com"
)

// knownServer is the authserv-id of a provider that gives its verdict on all mail from outside.
func knownServer(imapHost string) string {
	for domain, id := range map[string]string{
		"gmail.com": "mx.google.com", "googlemail.com": "mx.google.com",
		"fastmail.com": "messagingengine.com", "messagingengine.com": "messagingengine.com",
		"mail.me.com": iCloud, "mail.yahoo.com": "yahoo.com",
	} {
		if within(imapHost, domain) {
			return id
		}
	}
	return ""
}

// verdict is what a server found out about a mail's sender.
type verdict []authres.Result

// verdictOf gathers the Authentication-Results that the receiving server wrote, since a sender can write such headers too.
//
// Those above the line that records the mail's arrival can only be the server's. One below it counts only if the server is
// known by name to add one to every mail, and only if no other comes before it: the topmost is then the server's as well.
func verdictOf(h mail.Header, server string) (v verdict) {
	arrival := arrivalIn(h)
	var spf verdict
	// iCloud gives each result a header of its own, and ends with SPF, above a Received line.
	unfinished := false
	for i, fields := 0, h.Fields(); fields.Next(); i++ {
		switch key := fields.Key(); {
		case strings.EqualFold(key, "Received"):
			unfinished = false
		case strings.EqualFold(key, "Received-SPF") && i < arrival:
			spf = append(spf, parseSPF(fields.Value())...)
		case strings.EqualFold(key, resultsHeader):
			id, results := parseResults(fields.Value())
			if id == "" || server != "" && !within(id, server) || i > arrival && (server == "" || len(v) > 0 && !unfinished) {
				return v.with(spf)
			}
			v = append(v, results...) // Fastmail and iCloud begin with headers that have none.
			unfinished = server == iCloud && !slices.ContainsFunc(v, isSPF)
		}
	}
	return v.with(spf)
}

func isSPF(result authres.Result) bool {
	_, ok := result.(*authres.SPFResult)
	return ok
}

// with adds SPF results to a verdict. By themselves they are none.
func (v verdict) with(spf verdict) verdict {
	if len(v) == 0 {
		return nil
	}
	return append(v, spf...)
}

// parseSPF reads a pass in Received-SPF, unless it is for the HELO name, or that name poses as the envelope's sender.
func parseSPF(value string) verdict {
	const property = "envelope-from="
	text := canonical(withoutComments(value))
	_, sender, found := strings.Cut(text, property)
	if !found || !strings.HasPrefix(text, "pass ") || strings.Contains(text, "identity=helo") || strings.Count(canonical(value), property) > 1 {
		return nil
	}
	sender, _, _ = strings.Cut(sender, ";")
	return verdict{&authres.SPFResult{Value: authres.ResultPass, From: sender}}
}

// arrivalIn is the index of the topmost Received header that is more than the hand-over to the mailbox, or -1.
func arrivalIn(h mail.Header) int {
	for i, fields := 0, h.Fields(); fields.Next(); i++ {
		if !strings.EqualFold(fields.Key(), "Received") {
			continue
		}
		// A sender has a say in some of these words, but can't take away the server's own "with ESMTP".
		words := strings.Join(strings.Fields(strings.ToLower(fields.Value())), " ")
		if strings.Count(words, " with ") != 1 || !strings.Contains(words, " with lmtp") {
			return i
		}
	}
	return -1
}

// parseResults gives a header's authserv-id, and its results for SPF, DKIM and DMARC. The id is empty if it is malformed.
func parseResults(value string) (id string, v verdict) {
	clauses := strings.Split(withoutComments(value), ";")
	id, _, _ = strings.Cut(canonical(clauses[0]), " ")
	if strings.Contains(id, "=") {
		id = nameless
	}
	for _, clause := range clauses {
		if canonical(clause) == "none" { // That is a verdict too, and no header below it may add to it.
			clause = "dkim=none"
		}
		_, results, _ := authres.Parse(";" + clause) // One that isn't a result takes nothing from the others.
		for _, result := range results {
			switch result.(type) {
			case *authres.SPFResult, *authres.DKIMResult, *authres.DMARCResult:
				v = append(v, result)
			}
		}
	}
	return id, v
}

// withoutComments blanks out where a server repeats what the sender said, all of which authres would read as results.
// It gives nothing if a comment or a quotation is left open.
func withoutComments(value string) string {
	var out []byte
	depth, quoted, inProperty := 0, false, false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\':
			i++
			if depth == 0 {
				out = append(out, '?')
			}
		case c == '"':
			quoted = !quoted
		case quoted && depth == 0 && (c <= ' ' || c > '~' || c == ';'):
			out = append(out, '?')
		case !quoted && c == '(':
			if depth++; depth == 1 && inProperty { // It may be a part of a name, as in header.d=example.com(.example.net.
				out = append(out, '?')
			}
		case !quoted && c == ')':
			if depth--; depth < 0 {
				return ""
			}
		case depth == 0:
			out = append(out, c)
			inProperty = c == '.' || inProperty && c > ' ' && c != ';'
		}
	}
	if depth > 0 || quoted {
		return ""
	}
	return string(out)
}

// proves reports whether DMARC passed for a domain or, without a word against it from DMARC, the domain or one above it signed.
func (v verdict) proves(domain string) (proven bool) {
	for _, result := range v {
		switch r := result.(type) {
		case *authres.DMARCResult:
			if r.Value == authres.ResultFail {
				return false
			}
			proven = proven || r.Value == authres.ResultPass && within(domain, mailkit.DomainOf(r.From))
		case *authres.DKIMResult:
			proven = proven || r.Value == authres.ResultPass && within(domain, mailkit.DomainOf(cmp.Or(r.Domain, r.Identifier)))
		}
	}
	return proven
}

// direct reports whether the mail came straight from its sender. The domain isn't enough: another of its users may have passed it on.
func (v verdict) direct(sender, returnPath string) bool {
	isSender := func(envelope string) bool { return canonical(strings.Trim(envelope, "<> ")) == sender }
	return slices.ContainsFunc(v, func(result authres.Result) bool {
		r, ok := result.(*authres.SPFResult)
		// OpenDMARC and Microsoft name only the domain.
		return ok && r.Value == authres.ResultPass && (isSender(r.From) || canonical(r.From) == mailkit.DomainOf(sender) && isSender(returnPath))
	})
}
