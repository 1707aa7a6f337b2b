package environments_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/targets"
	"github.com/reef/reef/sdk/plugintest"
)

// cluster starts an API server with no nodes, and gives its kubeconfig and a way to ask it.
func cluster(t *testing.T) (kubeconfig string, kubectl func(input string, args ...string) (string, error)) {
	tools := testkit.Folder(t, deployTools, "the folder that install_deploy_tools in .ci/run fills")
	dir, token := t.TempDir(), rand.Text()
	start := func(program, args string) {
		cmd := exec.Command(filepath.Join(tools, program), strings.Fields(args)...)
		cmd.Dir = dir
		testkit.Must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testkit.Must(t, err)
	store, peer, api := plugintest.SpareAddress().Port, plugintest.SpareAddress().Port, plugintest.SpareAddress().Port
	kubeconfig = fmt.Sprintf(`{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {token: %s}}],
 clusters: [{name: a, cluster: {server: "https://127.0.0.1:%d", certificate-authority: %q}}]}`, token, api, dir+"/apiserver.crt")
	kubeconfig = "# YAML, for all its braces.\n" + kubeconfig
	testkit.Must(t, os.WriteFile(dir+"/config", []byte(kubeconfig), 0o600))
	testkit.Must(t, os.WriteFile(dir+"/key", pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	testkit.Must(t, os.WriteFile(dir+"/tokens", []byte(token+",admin,1,system:masters\n"), 0o600))
	start("etcd", fmt.Sprintf(`--data-dir=etcd --listen-client-urls=http://127.0.0.1:%d --advertise-client-urls=http://127.0.0.1:%[1]d --listen-peer-urls=http://127.0.0.1:%d
		--initial-advertise-peer-urls=http://127.0.0.1:%[2]d --initial-cluster=default=http://127.0.0.1:%[2]d`, store, peer))
	start("kube-apiserver", fmt.Sprintf(`--etcd-servers=http://127.0.0.1:%d --secure-port=%d --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --cert-dir=.
		--endpoint-reconciler-type=none --token-auth-file=tokens --authorization-mode=RBAC --service-cluster-ip-range=10.0.0.0/24
		--service-account-key-file=key --service-account-signing-key-file=key --service-account-issuer=https://localhost`, store, api))
	kubectl = func(input string, args ...string) (string, error) {
		cmd := exec.Command(filepath.Join(tools, "kubectl"), append([]string{"--kubeconfig=" + dir + "/config", "--cache-dir=" + dir}, args...)...)
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(500 * time.Millisecond) {
		if out, err := kubectl("", "get", "--raw", "/readyz"); err == nil {
			return kubeconfig, kubectl
		} else if time.Now().After(deadline) {
			t.Fatal(out)
		}
	}
}

func TestKubernetesAcceptsThePod(t *testing.T) {
	t.Parallel()
	kubeconfig, try := cluster(t)
	kubectl := func(input string, args ...string) string {
		t.Helper()
		out, err := try(input, append(args, "--namespace=team")...)
		if err != nil {
			t.Fatal(out)
		}
		return out
	}
	kubectl(`---
{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`, "create", "-f", "-")

	s := benchtest.Start(t, gateOn)
	form := object{"name": "k", "engine": "kubernetes", "image": "a", "cpus": 0.5, "memory": "4g", "kubeconfig": kubeconfig, "namespace": "team", "claim": "homes", "active": true}
	var target targets.Target
	var check targets.Check
	s.Ann.Call(http.MethodPost, "/api/deploy-targets", form, &target)
	route := "/api/deploy-targets/" + target.ID
	if s.Ann.Call(http.MethodPost, route+"/check", nil, &check); !check.OK {
		t.Fatal(check.Message)
	}
	started := make(chan error)
	go func() {
		_, err := s.Bench.Places.Place(t.Context(), s.Bob.User, "")
		started <- err
	}()
	var name string
	testkit.Await(t, "there is a pod", func() bool {
		name = strings.TrimSpace(kubectl("", "get", "pods", "-o", "name"))
		return name != ""
	})
	testkit.Equal(t, kubectl("", "get", name, "-o", "jsonpath={.spec.automountServiceAccountToken} {..claimName} {..subPath} {..mountPath} {..limits}"),
		`false homes reef-bob-202 /home/bob-202 {"cpu":"500m","memory":"4294967296"}`)
	installation := kubectl("", "get", name, "-o", `jsonpath={.metadata.labels.reef\.workbench/installation}`)
	testkit.Equal(t, kubectl("", "get", "networkpolicies", "-o", "jsonpath={.items[*].spec}"),
		`{"podSelector":{"matchLabels":{"reef.workbench/installation":"`+installation+`"}},"policyTypes":["Ingress"]}`)
	testkit.Equal(t, s.Ann.Do(http.MethodDelete, route, nil).Code(), "target_in_use")
	// As it would be from a server that isn't root, it also meets the strictest standard.
	pod := strings.NewReplacer(`"runAsUser": 0`, `"runAsUser": 1000`, `"runAsNonRoot": false`, `"runAsNonRoot": true`, `"name": "reef-`, `"name": "copy-`).
		Replace(kubectl("", "get", name, "-o", "json"))
	kubectl(pod, "create", "--dry-run=server", "--warnings-as-errors", "-f", "-")

	kubectl("", "patch", name, "--subresource=status", "-p", `{"status": {"phase": "Failed", "message": "no room"}}`)
	if err := <-started; err == nil || !strings.Contains(err.Error(), "Failed no room") {
		t.Errorf("the start ended with %v", err)
	}
	testkit.Equal(t, kubectl("", "get", "pods", "-o", "name"), "")
	s.Ann.Call(http.MethodDelete, route, nil, nil)
	if _, err := os.Stat(s.Bench.DataDir + "/deploy-targets/" + target.ID); err == nil {
		t.Error("the kubeconfig is left")
	}
}
