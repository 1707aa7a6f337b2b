package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/registry"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

const benchManifest = `name = "NAME"
kind = "skill"
version = "1.0.0"
description = "Looks things up in one more service, and changes them."
protocol = 1
runtime = "wasm"
exec = ["plugin.wasm"]
config.schema = '{"type":"object","properties":{"token":{"type":"string","writeOnly":true},"region":{"type":"string"}}}'
permissions = { hosts = ["NAME.example"], secrets = [{ name = "token", hosts = ["NAME.example"] }] }
[[tools]]
name = "NAME_find"
description = "Find the records that match a query."
effect = "reads"
parameters = '{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer"}},"required":["query"]}'
[[tools]]
name = "NAME_change"
description = "Change one record."
effect = "sends"
parameters = '{"type":"object","properties":{"id":{"type":"string"},"text":{"type":"string"}},"required":["id","text"]}'
`

func homeWithPlugins(b *testing.B, n int) string {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	user := b.TempDir()
	home := filepath.Join(user, ".reef")
	catalog := registry.Discover([]registry.Source{{Dir: filepath.Join(home, "plugins"), Home: home}}, "")
	for i := range n {
		dir := b.TempDir()
		must(os.WriteFile(filepath.Join(dir, "plugin.toml"), []byte(strings.ReplaceAll(benchManifest, "NAME", fmt.Sprint("service", i))), 0o600))
		must(os.WriteFile(filepath.Join(dir, "plugin.wasm"), nil, 0o600))
		offer, err := catalog.Inspect(dir, dir, "")
		must(err)
		must(catalog.Install(offer, func(*registry.Plugin) error { return nil }))
	}
	return user
}

// BenchmarkInstalledPlugins times `host agent -m` with no installed plugin and with 200, in turns, and reports the medians.
func BenchmarkInstalledPlugins(b *testing.B) {
	model := modelserver.New(b)
	homes := [2]string{homeWithPlugins(b, 0), homeWithPlugins(b, 200)}
	var times [2][]time.Duration
	for b.Loop() {
		for i, home := range homes {
			model.Add(says("ok"))
			cmd := exec.Command(filepath.Join(bin, "host"), "agent", "-p", "custom:"+model.URL, "--model", "scripted", "-m", "Is there anything new today?")
			cmd.Env = environment(home)
			began := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	b.ReportMetric(medianMillis(times[0]), "ms-with-none")
	b.ReportMetric(medianMillis(times[1]), "ms-with-200")
	b.ReportMetric(100*(medianMillis(times[1])/medianMillis(times[0])-1), "%-more")
}
