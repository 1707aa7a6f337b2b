// Package mailtest runs real mail servers for tests.
package mailtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"math/big"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest"
)

// The provider's one account.
const (
	Address  = "reef@bot.example"
	Password = "sea anemone"
)

const dovecotConfig = `
base_dir = {dir}/run
state_dir = {dir}/state
log_path = {dir}/log
protocols = imap submission
listen = 127.0.0.1
hostname = mx.bot.example
ssl_cert = <{dir}/cert.pem
ssl_key = <{dir}/key.pem
auth_mechanisms = plain login
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{dir}/mail/box
mail_fsync = never
mail_max_userip_connections = 100
submission_relay_host = 127.0.0.1
submission_relay_port = {relay}
passdb {
  driver = passwd-file
  args = {dir}/passwd
}
userdb {
  driver = static
  args = uid={user} gid={group} home={dir}/mail
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = {imap}
  }
  inet_listener imaps {
    port = {imaps}
  }
}
service submission-login {
  chroot =
  inet_listener submission {
    port = {smtp}
  }
  inet_listener submissions {
    port = {smtps}
    ssl = yes
  }
}
`

// Provider is Dovecot, as an IMAP and submission server, and the world to which that relays.
type Provider struct {
	*World
	// Ports has imap, imaps, smtp and smtps.
	Ports map[string]int
	// Client is the test's own way into the mailbox.
	Client *imapclient.Client
	t      testing.TB
	dir    string
}

// NewProvider starts one that lasts until the test ends.
func NewProvider(t testing.TB, moreConfig ...string) *Provider {
	program := testkit.Program(t, "dovecot", "/usr/sbin/dovecot")
	testkit.Program(t, "/usr/lib/dovecot/submission", "/usr/libexec/dovecot/submission")
	dir, err := os.MkdirTemp("", "dovecot") // Other users can't enter a test's own folder.
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &Provider{World: NewWorld(t, nil), t: t, dir: dir, Ports: map[string]int{}}
	p.configure(strings.Join(moreConfig, "\n"))
	server := exec.Command(program, "-F", "-c", filepath.Join(dir, "dovecot.conf"))
	server.Stderr, server.SysProcAttr = t.Output(), &syscall.SysProcAttr{Setpgid: true}
	testkit.Must(t, server.Start())
	t.Cleanup(func() {
		_, _ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL), server.Wait()
		if log, _ := os.ReadFile(filepath.Join(dir, "log")); t.Failed() {
			t.Logf("Dovecot's log ends:\n%s", log[max(0, len(log)-1500):])
		}
	})
	testkit.Await(t, "Dovecot", func() bool {
		p.Client, err = imapclient.DialInsecure(p.Address("imap"), nil)
		return err == nil
	})
	t.Cleanup(func() { _ = p.Client.Close() })
	testkit.Must(t, p.Client.Login(Address, Password).Wait())
	return p
}

//nolint:gosec // Dovecot runs as another user than root.
func (p *Provider) configure(more string) {
	account, err := user.Current()
	if os.Getuid() == 0 {
		account, err = user.Lookup("nobody")
	}
	testkit.Must(p.t, err)
	group, err := user.LookupGroupId(account.Gid)
	testkit.Must(p.t, err)
	values := []string{"{dir}", p.dir, "{user}", account.Username, "{group}", group.Name, "{relay}", fmt.Sprint(p.Port)}
	for _, name := range []string{"imap", "imaps", "smtp", "smtps"} {
		p.Ports[name] = plugintest.SpareAddress().Port
		values = append(values, "{"+name+"}", fmt.Sprint(p.Ports[name]))
	}
	cert, key := certificate(p.t)
	for name, text := range map[string]string{
		"dovecot.conf": strings.NewReplacer(values...).Replace(dovecotConfig) + more + "\n",
		"passwd":       Address + ":{PLAIN}" + Password + "\n", "cert.pem": cert, "key.pem": key,
	} {
		testkit.Must(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
	}
	testkit.Must(p.t, os.Chmod(p.dir, 0o755))
	testkit.Must(p.t, os.Mkdir(filepath.Join(p.dir, "mail"), 0o700))
	testkit.Must(p.t, os.Chmod(filepath.Join(p.dir, "mail"), 0o777))
}

// Listen takes a free port of this machine.
func Listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	return listener
}

func certificate(t testing.TB) (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "mx.bot.example"
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	testkit.Must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}

// Address is that of one of the Ports.
func (p *Provider) Address(service string) string { return fmt.Sprint("127.0.0.1:", p.Ports[service]) }

// Env has a plugin trust the provider's certificate.
func (p *Provider) Env() []string {
	return []string{"SSL_CERT_FILE=" + filepath.Join(p.dir, "cert.pem")}
}

// Settings reach the account over TLS.
func (p *Provider) Settings(changes map[string]any) map[string]any {
	settings := map[string]any{
		"imap_host": "127.0.0.1", "imap_port": p.Ports["imaps"], "smtp_host": "127.0.0.1", "smtp_port": p.Ports["smtps"],
		"username": Address, "password": Password, "from_address": "Reef <" + Address + ">",
	}
	maps.Copy(settings, changes)
	return settings
}

// Append puts a mail into a folder.
func (p *Provider) Append(folder, text string, options *imap.AppendOptions) {
	command := p.Client.Append(folder, int64(len(text)), options)
	_, err := io.WriteString(command, text)
	testkit.Must(p.t, err)
	testkit.Must(p.t, command.Close())
	_, err = command.Wait()
	testkit.Must(p.t, err)
}
