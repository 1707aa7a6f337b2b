package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// kubectl drives Kubernetes. A pod can't be stopped, so it is deleted and made anew.
type kubectl struct{ *Engine }

func newKubectl(e *Engine, dir string, secrets Secrets) kubectl {
	e.line = []string{"kubectl", "--namespace=" + cmp.Or(e.Namespace, "default"), "--cache-dir=" + filepath.Join(dir, "cache")}
	if secrets.Kubeconfig != "" {
		e.line = append(e.line, "--kubeconfig="+filepath.Join(dir, "kubeconfig"))
	}
	if e.Context != "" {
		e.line = append(e.line, "--context="+e.Context)
	}
	return kubectl{e}
}

func (k kubectl) ping(ctx context.Context) (string, error) {
	out, err := k.run(ctx, "", "get", "--raw", "/version")
	if err != nil {
		return "", err
	}
	var version struct{ GitVersion string }
	if err := json.Unmarshal([]byte(out), &version); err != nil {
		return "", errors.New("that server isn't Kubernetes")
	}
	_, err = k.List(ctx) // Anyone may read the version.
	return version.GitVersion, err
}

func (k kubectl) list(ctx context.Context, labels ...string) (map[string]bool, error) {
	out, err := k.run(ctx, "", "get", "pods", "--selector", strings.Join(labels, ","),
		"--output", `jsonpath={range .items[*]}{.metadata.name} {.metadata.deletionTimestamp}{.status.phase}{"\n"}{end}`)
	return states(out, "Running"), err
}

type object = map[string]any

func (k kubectl) pod(name string, spec Spec, labels []string) ([]byte, error) {
	named, limits, mounts := object{}, object{}, []object{}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		named[key] = value
	}
	if k.CPUs > 0 {
		limits["cpu"] = strconv.FormatFloat(k.CPUs, 'f', 3, 64)
	}
	if memory, err := Bytes(k.Memory); err != nil {
		return nil, err
	} else if memory > 0 {
		limits["memory"] = strconv.FormatInt(memory, 10)
	}
	for _, mount := range spec.mounts() {
		below, err := filepath.Rel(Storage(k.dataDir), mount.Host)
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, object{"name": "storage", "mountPath": mount.Path, "subPath": below})
	}
	return json.Marshal(object{"apiVersion": "v1", "kind": "Pod", "metadata": object{"name": name, "labels": named}, "spec": object{
		"restartPolicy": "Never", "terminationGracePeriodSeconds": 5, "enableServiceLinks": false,
		"serviceAccountName": k.ServiceAccount, "automountServiceAccountToken": k.ServiceAccount != "",
		"securityContext": object{"runAsUser": os.Getuid(), "runAsGroup": os.Getgid(), "runAsNonRoot": os.Getuid() != 0, "seccompProfile": object{"type": "RuntimeDefault"}},
		"volumes":         []object{{"name": "storage", "persistentVolumeClaim": object{"claimName": k.Claim}}},
		"containers": []object{{
			"name": "main", "image": k.Image, "command": []string{"sh", "-c", keepAlive}, "workingDir": spec.Base.Path,
			"env": []object{{"name": "HOME", "value": spec.Home.Path}}, "resources": object{"limits": limits}, "volumeMounts": mounts,
			"securityContext": object{"allowPrivilegeEscalation": false, "capabilities": object{"drop": []string{"ALL"}}},
		}},
	}})
}

func (k kubectl) create(ctx context.Context, name string, spec Spec, labels []string) error {
	pod, err := k.pod(name, spec, labels)
	if err != nil {
		return err
	}
	if err := k.denyIngress(ctx); err != nil {
		return err
	}
	if _, err := k.run(ctx, string(pod), "create", "--filename", "-"); err != nil {
		return err
	}
	for why := "it is pending"; ; {
		out, err := k.run(ctx, "", "get", "pod", name, "--output",
			"jsonpath={.status.phase} {.status.containerStatuses[0].state.waiting.reason} {.status.message}{.status.conditions[*].message}")
		switch phase, rest, _ := strings.Cut(out, " "); {
		case err != nil:
			return fmt.Errorf("%w (%s)", err, why)
		case phase == "Running":
			return nil
		case phase != "Pending" || strings.Contains(rest, "BackOff") || strings.Contains(rest, "InvalidImageName") || strings.Contains(rest, "Error "):
			return fmt.Errorf("the pod is %s", strings.Join(strings.Fields(out), " "))
		default:
			why = cmp.Or(strings.TrimSpace(rest), why)
		}
		time.Sleep(500 * time.Millisecond) // The next question fails once the context has ended.
	}
}

func (k kubectl) resume(context.Context, string) error { return errors.ErrUnsupported }

func (k kubectl) stop(ctx context.Context, name string) error { return k.remove(ctx, name) }

func (k kubectl) remove(ctx context.Context, name string) error {
	_, err := k.run(ctx, "", "delete", "pod", name, "--ignore-not-found", "--wait")
	return err
}

func (k kubectl) exec(name string, terminal bool) []string {
	return []string{"exec", "--stdin", "--tty=" + strconv.FormatBool(terminal), "--container=main", name, "--"}
}
