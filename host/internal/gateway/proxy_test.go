package gateway

import (
	"errors"
	"strings"
	"testing"

	"github.com/reef/reef/proto/reefv1"
)

func TestTheUserHeaderCountsOnlyFromAListedProxy(t *testing.T) {
	f := newFixture(t, "")
	behind := func(proxy, rules string) {
		f.configure("trusted_proxies = ['" + proxy + "']\n[gateway.auth]\nmode = 'trusted-proxy'\n[gateway.auth.trusted_proxy]\nuser_header = 'x-user'\n" + rules)
	}
	const ann = "X-User: ann"
	behind("192.0.2.0/24", "allow_loopback = true")
	f.expect(401, "trusted_proxy_untrusted_source", "POST /webhook", hello, ann, "X-Forwarded-For: 192.0.2.1")
	f.expect(200, "re: hello", "POST /webhook", hello, bearer)
	behind("127.0.0.1", "")
	f.expect(401, "allow_loopback", "POST /webhook", hello, ann)

	behind("127.0.0.0/8", "allow_loopback = true\nrequired_headers = ['x-proof']\nallow_users = ['ann']")
	f.expect(200, "re: hello", "POST /webhook", hello, ann, "X-Proof: 1")
	f.expect(401, "trusted_proxy_user_missing", "POST /webhook", hello, ann)
	f.expect(401, "trusted_proxy_user_missing", "POST /webhook", hello, "X-Proof: 1")
	f.expect(401, "trusted_proxy_user_missing", "POST /webhook", hello, ann, "X-User: bob", "X-Proof: 1") // The proxy has appended to the caller's own.
	f.expect(401, "unknown or was revoked", "POST /webhook", hello, "Authorization: Bearer revoked")
	f.expect(403, "trusted_proxy_user_not_allowed", "POST /webhook", hello, "X-User: bob", "X-Proof: 1")
	f.expect(403, "allowed_origins", "POST /webhook", hello, ann, "X-Proof: 1", "Origin: https://other.example")

	f.configure("trusted_proxies = ['127.0.0.1']\n[gateway.auth.trusted_proxy]\nuser_header = 'x-user'\nallow_loopback = true")
	f.expect(401, "needs a token", "POST /webhook", hello, ann)
}

func TestAProxyMayKeepItsPrefixAndRemoveAuthorization(t *testing.T) {
	hex := strings.Repeat("ab", 32)
	f := newFixture(t, "base_path = 'my/reef/'\n[gateway.auth]\ntoken = '"+hex+"'")
	for request, reaches := range map[string]string{
		"GET /i/box":                          " / ",
		"GET /my/reef":                        " / ",
		"GET /i/box/echo/a%2Fb?c=d":           " /echo/a%2Fb?c=d ",
		"GET /my/reef/agents/default/echo/a":  " /echo/a ",
		"GET /i/box/api/agents/default/chats": " /api/chats ",
		"GET /api/agents/default":             " /api/agents/default ",
	} {
		if a := f.expect(201, reaches, request, "", "X-Reef-Token: "+hex, "Authorization: Bearer the-proxy's"); strings.Contains(a.text, hex) {
			t.Errorf("the plugin saw the token:\n%s", a.text)
		}
	}
	f.expect(404, "no such route", "GET /my/reefs/echo/a", "", bearer)
	f.expect(404, "nobody", "GET /api/agents/nobody/chats", "", bearer)
	f.expect(201, "", "POST /echo/a", "", bearer, "Origin: https://outer.example", "X-Forwarded-Host: outer.example")
	f.expect(403, "allowed_origins", "POST /echo/a", "", bearer, "Origin: https://other.example", "X-Forwarded-Host: outer.example")
	f.expect(403, "allowed_origins", "POST /echo/a", "", bearer, "Origin: null", "X-Forwarded-Host: ,")
}

func TestWithoutAuthenticationNothingIsManaged(t *testing.T) {
	f := newFixture(t, "webhook_rate_limit_per_minute = 1\n[gateway.auth]\nmode = 'none'")
	f.expect(401, "only a client with a token", "POST /api/a", "")
	for range 3 {
		f.expect(201, "", "GET /api/a", "")
	}
	f.expect(201, "", "POST /api/a", "", bearer)
	f.expect(429, "retry_after", "POST /api/a", "", bearer)
}

func TestAnotherListenerHasTheSameRules(t *testing.T) {
	f := newHome(t, "require_pairing = false\nallowed_origins = ['https://editor.example']\nwebhook_rate_limit_per_minute = 1")
	door := &Door{}
	for i, c := range []struct {
		who  *reefv1.Admission
		want error
	}{
		{&reefv1.Admission{}, ErrNoToken},
		{&reefv1.Admission{Token: "wrong"}, ErrNoToken},
		{&reefv1.Admission{TrustedPeer: "192.0.2.1", Origin: "https://other.example"}, ErrForeignOrigin},
		{&reefv1.Admission{TrustedPeer: "192.0.2.1"}, nil},
		{&reefv1.Admission{Token: token, Origin: "https://Editor.example"}, nil},
		{&reefv1.Admission{Token: token}, ErrTooFast},
	} {
		if err := door.Admit(f.config.Load(), f.journal, c.who); !errors.Is(err, c.want) {
			t.Errorf("caller %d got %v, want %v", i, err, c.want)
		}
	}
}
