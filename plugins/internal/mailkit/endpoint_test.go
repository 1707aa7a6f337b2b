package mailkit

import (
	"strings"
	"testing"
)

func TestNoPasswordLeavesTheMachineInTheClear(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		host           string
		port           int
		tls            bool
		security, want string
	}{
		{"smtp.example.com", 465, true, "", implicitTLS},
		{"smtp.example.com", 465, false, "", implicitTLS},
		{"smtp.example.com:587", 465, true, "", startTLS},
		{"smtp.example.com", 1025, false, "", startTLS},
		{"127.0.0.1.example.com", 25, false, "", startTLS},
		{"::1", 1025, false, "", inTheClear},
		{"localhost", 25, true, inTheClear, inTheClear},
		{"192.0.2.1", 25, true, inTheClear, "password in the clear"},
		{"smtps://smtp.example.com", 465, true, "", "smtp_host isn't"},
	} {
		e, err := (&Account{}).endpoint("smtp", c.host, c.port, c.security, c.tls)
		if err == nil && e.security != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %s, %v", c, e.security, err)
		}
	}
}
