package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestGatewayAddressFromTheEnvironment(t *testing.T) {
	for _, c := range []struct{ env, file, want string }{
		{"", "", "127.0.0.1 42617 false"},
		{"HOST=::1 PORT=8080", "", "::1 8080 false"},
		{"HOST=::1 PORT=8080", "host = 'localhost'\nport = 1", "localhost 1 false"},
		{"HOST=0.0.0.0 PORT=tcp://db:5432", "allow_public_bind = true", "127.0.0.1 42617 true"},
		{"HOST=laptop PORT=1 REEF_GATEWAY_PORT=2", "", "127.0.0.1 2 false"},
		{"ZEROCLAW_GATEWAY_HOST=[::] ZEROCLAW_ALLOW_PUBLIC_BIND=1", "host = 'localhost'", ":: 42617 true"},
	} {
		t.Run(c.env, func(t *testing.T) {
			for pair := range strings.FieldsSeq("HOST= PORT= " + c.env) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			g := must(load(t, "[gateway]\n"+c.file)).Gateway
			if got := fmt.Sprintf("%s %d %t", g.Host, g.Port, g.AllowPublicBind); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAnExposedGatewayLoadsButNoEditBringsItAbout(t *testing.T) {
	for _, c := range []struct{ file, key, value, want string }{
		{"", "host", "0.0.0.0", "allow_public_bind true"},
		{"host = '::'\nallow_public_bind = true", "require_pairing", "false", "strangers"},
		{"allow_public_bind = true", "host", "0.0.0.0", ""},
		{"", "base_path", "/ws", "hides the route /ws/chat"},
		{"", "base_path", "/i/box", ""},
		{"auth.mode = 'token'", "require_pairing", "false", "remove one of the two"},
		{"host = '0.0.0.0'", "port", "1", ""},
		{"host = '0.0.0.0'", "allow_public_bind", "true", ""},
		{"host = '0.0.0.0'\nrequire_pairing = false", "allow_public_bind", "true", "strangers"},
	} {
		cfg := must(load(t, "[gateway]\n"+c.file))
		err := Edit(cfg.Location, noPlugins, func(e *Editor) error { return e.Set("gateway."+c.key, c.value) })
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestGatewayProblems(t *testing.T) {
	for text, want := range map[string]string{
		"host = ' '":                                  "gateway.host must be",
		"require_paring = true":                       "gateway.require_pairing",
		"allowed_hosts = ['pi.local:80']":             "not a domain pattern",
		"allowed_origins = ['*']":                     "each origin in full",
		"allowed_origins = ['example.com']":           "each origin in full",
		"allowed_origins = ['https://example.com/a']": "each origin in full",
	} {
		if _, err := load(t, "[gateway]\n"+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	if problems := must(load(t, "[gateway]\npaired_tokens = ['hunter2']")).Problems; len(problems) != 1 || problems[0].Severity != Warning {
		t.Errorf("a short token gave %v", problems)
	}
}
