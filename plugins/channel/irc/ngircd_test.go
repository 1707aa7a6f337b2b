package irc

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ergochat/irc-go/ircmsg"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/channel/internal/conformance"
	"github.com/reef/reef/sdk/plugintest"
)

// ngircd is a real server, with a port for people and one with TLS for the bot.
type ngircd struct {
	plain       *net.TCPAddr
	wire        *conformance.Wire
	certificate string
}

func newNgircd(t *testing.T) *ngircd {
	program, dir, secure := testkit.Program(t, "ngircd", "/usr/sbin/ngircd"), t.TempDir(), plugintest.SpareAddress()
	n := &ngircd{plain: plugintest.SpareAddress(), wire: conformance.NewWire(t, secure.String()), certificate: filepath.Join(dir, "cert.pem")}
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	for name, content := range map[string][]byte{
		"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"key.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"conf": fmt.Appendf(nil, "[Global]\nName=irc.test\nInfo=test\nListen=127.0.0.1\nPorts=%d\nMotdPhrase=hi\nPassword=%s\n"+
			"[Limits]\nMaxConnectionsIP=0\nMaxPenaltyTime=0\n[Options]\nPAM=no\nIdent=no\nDNS=no\nIncludeDir=\n"+
			"[SSL]\nPorts=%d\nCertFile=%[4]s/cert.pem\nKeyFile=%[4]s/key.pem\n", n.plain.Port, password, secure.Port, dir),
	} {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	server := exec.Command(program, "-n", "-f", filepath.Join(dir, "conf"))
	testkit.Must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	testkit.Await(t, "ngircd", func() bool {
		conn, err := net.Dial("tcp", secure.String())
		return err == nil && conn.Close() == nil
	})
	return n
}

func (n *ngircd) settings() object {
	return object{"server": n.wire.Addr.String(), "nickname": "reef", "server_password": password, "verify_tls": false, "lines_per_minute": 60000}
}

// person is someone's client.
type person struct {
	conn  net.Conn
	mu    sync.Mutex
	lines []ircmsg.Message
}

func (n *ngircd) signOn(t *testing.T, nick, user string) *person {
	conn, err := net.Dial("tcp", n.plain.String())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	p := &person{conn: conn}
	go func() {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			m, _ := ircmsg.ParseLine(lines.Text())
			p.mu.Lock()
			p.lines = append(p.lines, m)
			p.mu.Unlock()
		}
	}()
	p.do(t, "376", "PASS :"+password, "NICK "+nick, "USER "+user+" 0 * :Name")
	return p
}

func (p *person) send(lines ...string) { _, _ = fmt.Fprint(p.conn, strings.Join(lines, "\r\n")+"\r\n") }

// do waits for a reply.
func (p *person) do(t *testing.T, reply string, lines ...string) {
	before := len(p.got(reply))
	p.send(lines...)
	testkit.Await(t, reply, func() bool { return len(p.got(reply)) > before })
}

func (p *person) got(command string) (texts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for m := range slices.Values(p.lines) {
		if m.Command == command {
			texts = append(texts, lastParam(m))
		}
	}
	return texts
}
