package email

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/channel/internal/conformance"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, Plugin(), platform)
}

func platform(t *testing.T) conformance.Platform {
	p := newProvider(t)
	wire := conformance.NewWire(t, p.Address("imaps"))
	var last letter
	return conformance.Platform{
		Settings: p.Settings(object{"imap_port": wire.Addr.Port}), Env: p.Env(),
		Wrong: object{"password": "mistyped"},
		Owner: ann, Stranger: "eve@example.net", AllowKey: "allowed_senders", CatchesUp: true,
		Say: func(sender, text string) {
			last = from(sender, text, fields{"References": "<first@example.com>"}) // Only one thread's answers have an order.
			// An approval comes as people send it: above a signature and the question.
			if mails := p.SentTo(sender); strings.HasPrefix(text, "/approve") {
				question := mails[len(mails)-1]
				last = from(sender, text+"\n\nSent from my phone\n\nOn 2 Jan 2027, Reef wrote:\n> "+strings.ReplaceAll(question.Text, "\n", "\n> "),
					fields{"In-Reply-To": question.Get("Message-ID"), "Subject": question.Get("Subject")})
			}
			p.receive(last)
		},
		SayUnknown: func(sender string) {
			p.receive(from(sender, "AAAA", fields{"Content-Type": "application/pkcs7-mime; smime-type=enveloped-data; name=smime.p7m"}))
		},
		Repeat: func() { p.receive(last) },
		Drop:   wire.Drop,
		Shown: func(sender string) (texts []string) {
			for _, s := range p.SentTo(sender) {
				texts = append(texts, s.Text)
			}
			return texts
		},
		SayImage: func(sender, name string, data []byte) {
			p.receive(from(sender, parts("b", filePart(name, "image/png", string(data))), mixed()))
		},
		Files: func(sender string) (files [][]byte) {
			for _, s := range p.SentTo(sender) {
				files = append(files, s.Files...)
			}
			return files
		},
	}
}

func mixed() fields { return fields{"Content-Type": "multipart/mixed; boundary=b"} }

func parts(boundary string, each ...string) string {
	return "--" + boundary + "\n" + strings.Join(each, "\n--"+boundary+"\n") + "\n--" + boundary + "--"
}

func filePart(name, kind, data string) string {
	return "Content-Type: " + kind + "\nContent-Disposition: attachment; filename=\"" + name + "\"\nContent-Transfer-Encoding: base64\n\n" +
		base64.StdEncoding.EncodeToString([]byte(data))
}
