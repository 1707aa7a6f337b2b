//go:build goolm

package main

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

type object = map[string]any

const serverName = "reef.test"

var (
	synapseOnce    sync.Once
	synapseAddress string
	errSynapse     error
	// lifeline is closed when the tests end, however they do, and that stops the server.
	lifeline io.Closer
)

// synapse gives the address of the homeserver that all the tests share.
func synapse(t *testing.T) string {
	program := testkit.Program(t, cmp.Or(os.Getenv("REEF_TEST_SYNAPSE"), "synapse_homeserver"))
	synapseOnce.Do(func() { synapseAddress, errSynapse = startSynapse(program) })
	testkit.Must(t, errSynapse)
	return synapseAddress
}

func startSynapse(program string) (string, error) {
	free := plugintest.SpareAddress()
	dir, err := os.MkdirTemp("", "synapse")
	if err != nil {
		return "", err
	}
	config, _ := json.Marshal(synapseConfig(free.Port))
	if err := os.WriteFile(filepath.Join(dir, "config.yaml"), config, 0o600); err != nil {
		return "", err
	}
	server := exec.Command("sh", "-c", `"$0" -c config.yaml >log 2>&1 & read _; kill -9 $!; wait; rm -r "$1"`, program, dir)
	server.Dir, server.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if lifeline, err = server.StdinPipe(); err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get("http://" + free.String() + "/health"); err == nil {
			return free.String(), response.Body.Close()
		}
	}
	_ = lifeline.Close()
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	return "", fmt.Errorf("the homeserver didn't start:\n%s", log)
}

// synapseConfig has it dial nothing, and take new accounts and their messages at any rate.
func synapseConfig(port int) object {
	fast := object{"per_second": 1000, "burst_count": 1000}
	return object{
		"server_name": serverName, "report_stats": false, "media_store_path": "media", "max_upload_size": "1M",
		"signing_key": "ed25519 a " + base64.RawStdEncoding.EncodeToString(make([]byte, 32)), "macaroon_secret_key": "test",
		"database": object{"name": "sqlite3", "args": object{"database": ":memory:"}},
		"listeners": []object{{
			"port": port, "bind_addresses": []string{"127.0.0.1"}, "type": "http", "resources": []object{{"names": []string{"client"}}},
		}},
		"trusted_key_servers": []string{}, "federation_domain_whitelist": []string{}, "send_federation": false,
		"presence": object{"enabled": false}, "push": object{"enabled": false},
		"enable_registration": true, "enable_registration_without_verification": true, "bcrypt_rounds": 4,
		"rc_message": fast, "rc_registration": fast, "rc_room_creation": fast, "rc_joins_per_room": fast,
		"rc_login": object{"address": fast, "account": fast}, "rc_joins": object{"local": fast},
		"rc_invites": object{"per_room": fast, "per_user": fast, "per_issuer": fast},
	}
}

// got is must for a call with a result, as in got(call())(t).
func got[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		testkit.Must(t, err)
		return value
	}
}
