package mailkit

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzContent(f *testing.F) {
	f.Add("Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/plain; format=flowed; charset=latin1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\na=E9 \r\nb\r\n" +
		"--b\r\nContent-Type: message/rfc822\r\n\r\nSubject: =?utf-8?q?c?=\r\nContent-Type: text/html\r\n\r\n<p>d\r\n--b\r\nContent-Type: image/png; name=\"e.png\"\r\n\r\nf\r\n--b--")
	f.Add("\n\xff0")
	f.Fuzz(func(t *testing.T, mail string) {
		header, body, err := Split(strings.NewReader(mail))
		if err != nil {
			return
		}
		c, _ := ReadContent(header, body)
		texts := []string{c.Text, c.Alternative, c.Forwarded}
		for _, file := range c.Files {
			texts = append(texts, file.Name)
		}
		if !utf8.ValidString(strings.Join(texts, " ")) {
			t.Fatalf("the protocol can't carry %q", texts)
		}
	})
}
