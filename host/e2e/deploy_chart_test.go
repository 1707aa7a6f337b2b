package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/memory/postgres/postgrestest"
	"github.com/reef/reef/sdk/plugintest"
)

// deployTools names the folder of kube-apiserver, etcd, kubectl, helm and docker-compose.
const deployTools = "REEF_TEST_DEPLOY"

func (f *fixture) deployTool(name string) string {
	f.Helper()
	dir := testkit.Folder(f, deployTools, "the folder that install_deploy_tools in .ci/run fills")
	return filepath.Join(dir, name)
}

func (f *fixture) runDeployTool(input, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(f.Context(), f.deployTool(name), args...)
	cmd.Env, cmd.Stdin = environment(f.home), strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// renderChart renders the example's values, with these over them.
func (f *fixture) renderChart(values string) (string, error) {
	return f.runDeployTool(values, "helm", "template", "team", deployDir+"/chart", "--namespace", "agents", "-f", deployDir+"/agents.yaml", "-f", "-")
}

// chartObjects gives each object that the chart makes by KIND/NAME.
func (f *fixture) chartObjects(values string) (manifests string, objects map[string]map[string]any) {
	f.Helper()
	manifests, err := f.renderChart(values)
	if err != nil {
		f.Fatalf("%v\n%s", err, manifests)
	}
	objects = map[string]map[string]any{}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var object map[string]any
		f.must(yaml.Unmarshal([]byte(document), &object))
		objects[object["kind"].(string)+"/"+yamlAt(object, "metadata")["name"].(string)] = object
	}
	return manifests, objects
}

func yamlAt(object map[string]any, path ...string) map[string]any {
	for _, name := range path {
		object = object[name].(map[string]any)
	}
	return object
}

// kubernetes starts an API server, with no controllers and no nodes.
func (f *fixture) kubernetes() (kubectl func(input string, args ...string) (string, error)) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	f.must(err)
	token, store, peer, address := rand.Text(), "http://"+plugintest.SpareAddress().String(), "http://"+plugintest.SpareAddress().String(), plugintest.SpareAddress().String()
	f.write(f.home+"/accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	f.write(f.home+"/tokens.csv", token+",admin,1,system:masters\n")
	f.start(f.deployTool("etcd"), "--data-dir=etcd", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	f.start(f.deployTool("kube-apiserver"), "--etcd-servers="+store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--secure-port="+strings.TrimPrefix(address, "127.0.0.1:"), "--endpoint-reconciler-type=none", "--cert-dir=certs",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key", "--service-account-issuer=https://localhost")
	kubectl = func(input string, args ...string) (string, error) {
		return f.runDeployTool(input, "kubectl", append([]string{
			"--server=https://" + address, "--certificate-authority=" + f.home + "/certs/apiserver.crt", "--token=" + token, "--namespace=agents", "--warnings-as-errors",
		}, args...)...)
	}
	ready := func() bool { _, err := kubectl("", "get", "--raw", "/readyz"); return err == nil }
	for range 4 { // It is slow to start on a busy machine.
		if testkit.Eventually(ready) {
			return kubectl
		}
	}
	f.Fatal("the API server didn't get ready")
	return nil
}

const restrictedNamespace = `
{apiVersion: v1, kind: Namespace, metadata: {name: agents, labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
`

// podOf is what a StatefulSet's controller would make.
func podOf(set map[string]any) string {
	pod := yamlAt(set, "spec", "template")
	pod["apiVersion"], pod["kind"], yamlAt(pod, "metadata")["name"] = "v1", "Pod", "agent-0"
	spec := yamlAt(pod, "spec")
	spec["volumes"] = append(spec["volumes"].([]any), map[string]any{"name": "data", "persistentVolumeClaim": map[string]string{"claimName": "data"}})
	encoded, _ := json.Marshal(pod)
	return string(encoded)
}

func TestKubernetesAcceptsTheChart(t *testing.T) {
	f := newFixture(t, "")
	manifests, objects := f.chartObjects(`agents: {"7": {stopped: true, imagePullSecrets: [pull], nodeSelector: {disk: ssd}, tolerations: [{operator: Exists}], storage: {className: fast}}}`)
	pod, kubectl := podOf(objects["StatefulSet/team-ann"]), f.kubernetes()
	apply := func(manifests string, args ...string) (string, error) {
		return kubectl(manifests, append([]string{"apply", "--server-side", "--validate=strict", "-f", "-"}, args...)...)
	}
	for _, manifests := range []string{"---" + restrictedNamespace, manifests, pod} {
		if out, err := apply(manifests); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	if out, err := kubectl("", "create", "namespace", "spritz"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	out, _ := kubectl("", "apply", "--namespace=spritz", "--validate=strict", "-f", deployDir+"/spritz-network.yaml")
	f.matches(out, "spritz-web created")
	out, _ = kubectl("", "get", "statefulsets", "-o", `jsonpath={range .items[*]}{.metadata.name}={.spec.replicas} {end}`)
	f.matches(out, `^team-7=0 team-ann=1 team-bob=1 $`)
	out, _ = kubectl("", "get", "networkpolicy", "team", "-o", "jsonpath={.spec.ingress[*].ports[*].port}")
	f.matches(out, `^8080$`)

	for _, broken := range []struct{ manifests, right, wrong, refusal string }{
		{manifests, "readinessProbe", "readynessProbe", "readynessProbe"},
		{manifests, "drop: [ALL]", "drop: []", `violate PodSecurity "restricted`},
		{strings.Replace(pod, "agent-0", "agent-1", 1), `"runAsUser":1000`, `"runAsUser":0`, `forbidden: violates PodSecurity "restricted`},
	} {
		out, err := apply(strings.ReplaceAll(broken.manifests, broken.right, broken.wrong), "--dry-run=server")
		if f.matches(out, broken.refusal); err == nil {
			t.Errorf("%s was accepted", broken.wrong)
		}
	}
}

func TestChartRefusesMistakenValues(t *testing.T) {
	f := newFixture(t, "")
	for values, want := range map[string]string{
		`agents: {ann: {confg: {}}}`:                     "confg",
		`agents: {Ann: {}}`:                              "Ann",
		`agents: {` + strings.Repeat("a", 48) + `: {}}`:  "52 characters",
		`defaults: {image: ""}`:                          "set defaults.image",
		`agents: {bob: {secret: "", sharedSecrets: []}}`: "agents.bob uses postgres",
		`defaults: {config: {channels_config: {discord: {allowed_users: [1, 123456789012345678]}}}}`: "discord.allowed_users.1 .* put it in quotes",
	} {
		out, err := f.renderChart(values)
		if f.matches(out, want); err == nil {
			t.Errorf("%s was accepted", values)
		}
	}
}

func TestChartKeepsMemoriesApart(t *testing.T) {
	f := newFixture(t, "")
	_, objects := f.chartObjects("{}")
	server := postgrestest.New(t)
	f.write(f.home+"/memory.jsonl", `{"key": "dog", "content": "Has a dog called Rex"}`)
	as := func(agent, volume string, args ...string) string {
		t.Helper()
		out, err := f.enter([]string{
			"REEF_CONFIG_JSON=" + yamlAt(objects["ConfigMap/team-"+agent], "data")["config.json"].(string), "REEF_CONFIG_DIR=" + f.home + "/" + volume,
			"REEF_STORAGE_DB_URL=" + server.URL("postgres", "postgres"), "TELEGRAM_TOKEN=1:unused",
		}, append([]string{"host"}, args...)...)
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return out
	}
	as("ann", "first", "memory", "import", "memory.jsonl")
	f.matches(as("ann", "second", "memory", "export"), "Rex")
	if out := as("bob", "third", "memory", "export"); strings.Contains(out, "Rex") {
		t.Errorf("bob remembers %s", out)
	}
	f.matches(as("bob", "third", "config", "get", "cost"), `(?s)"daily_limit_usd": 5,.*"enabled": false`)
}

func TestComposeAcceptsItsFile(t *testing.T) {
	f := newFixture(t, "")
	out, err := f.runDeployTool("", "docker-compose", "-f", deployDir+"/compose.yaml", "config", "--format", "json")
	var project struct {
		Services map[string]struct {
			Build       struct{ Context, Dockerfile string }
			Environment map[string]string
		}
	}
	if err != nil || json.Unmarshal([]byte(out), &project) != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	service := project.Services["reef"]
	_, err = os.Stat(filepath.Join(service.Build.Context, service.Build.Dockerfile))
	f.must(err)
	f.redeploy(service.Environment["REEF_CONFIG_JSON"])
	f.matches(f.host("config", "get", "gateway.allowed_hosts"), `"reef"`)
}
