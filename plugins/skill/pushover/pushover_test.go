package pushover

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/skill/internal/webtest"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin) }

type object = map[string]any

func options(t *testing.T, address string, sent chan<- string) plugintest.Options {
	return webtest.Options(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.PostFormValue("message") {
		case "refused":
			http.Error(w, `{"user":"invalid","errors":["user identifier is invalid"],"status":0}`, http.StatusBadRequest)
		case "lost":
			_, _ = io.WriteString(w, `{}`)
		default:
			sent <- r.URL.Path + " " + r.PostForm.Encode()
			_, _ = io.WriteString(w, `{"status":1}`)
		}
	}), object{"api_url": address, "token": "app-token\n", "user_key": "user-key"})
}

func TestNotifies(t *testing.T) {
	t.Parallel()
	sent := make(chan string, 10)
	p := plugintest.Start(t, options(t, "https://site.test/1", sent))
	p.Fails(t, "pushover", object{"message": "refused"}, "user identifier is invalid")
	p.Fails(t, "pushover", object{"message": "lost"}, "didn't answer as its API does")
	p.Fails(t, "pushover", object{"message": strings.Repeat("茶", maxMessage+1)}, "has 1025 characters")
	for want, args := range map[string]object{
		"message=a%26user%3Db&priority=0&token=app-token&user=user-key":                               {"message": "a&user=b"},
		"expire=3600&message=a&priority=2&retry=60&sound=siren&title=T&token=app-token&user=user-key": {"message": "a", "title": "T", "priority": 2, "sound": "siren"},
	} {
		p.Succeeds(t, "pushover", args)
		if got := <-sent; got != "/1/messages.json "+want {
			t.Errorf("it sent %s, want %s", got, want)
		}
	}
}

func TestAStoppedDomainGetsNothing(t *testing.T) {
	t.Parallel()
	plugintest.Start(t, options(t, "https://stopped.test", make(chan string, 1))).Fails(t, "pushover", object{"message": "a"}, "the policy says no")
}
