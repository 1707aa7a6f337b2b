package container

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

const (
	// sharedNetwork is the one on Docker, which has addresses for only some thirty, but can keep a network's containers apart.
	sharedNetwork = "reef-workbench"
	talkOption    = "com.docker.network.bridge.enable_icc"
)

var makingNetwork sync.Mutex

// networkFlags put a container where no other account's can reach its ports, as they could on an engine's default bridge.
func (d docker) networkFlags(ctx context.Context, owner int64) ([]string, error) {
	if d.Engine.Engine == Docker {
		return d.join(ctx, sharedNetwork, talkOption, "false")
	}
	rootless, err := d.run(ctx, "", "info", "--format", "{{.Host.Security.Rootless}}")
	if err != nil || strings.TrimSpace(rootless) == "true" { // Each container then has a network stack of its own.
		return nil, err
	}
	return d.join(ctx, d.networkOf(owner), "isolate", "true")
}

func (d docker) networkOf(owner int64) string {
	return d.qualified(fmt.Sprint(sharedNetwork, "-", owner))
}

// join leaves a network that is there as it is, so that an operator can make it with further options.
func (d docker) join(ctx context.Context, name, option, value string) ([]string, error) {
	makingNetwork.Lock()
	defer makingNetwork.Unlock()
	has, err := d.run(ctx, "", "network", "inspect", "--format", fmt.Sprintf("{{index .Options %q}}", option), name)
	if has = strings.TrimSpace(has); err != nil {
		_, err = d.run(ctx, "", "network", "create", "--opt", option+"="+value, name)
	} else if has != value && has != "strict" {
		err = fmt.Errorf("the network %s would let accounts reach each other; remove it, or make it with --opt %s=%s", name, option, value)
	}
	return []string{"--network", name}, err
}

func (d docker) release(ctx context.Context, owner int64) {
	if d.Engine.Engine == Podman {
		_, _ = d.run(ctx, "", "network", "rm", d.networkOf(owner)) // There may be none.
	}
}

// denyIngress makes the policy that lets nothing connect to this workbench's pods. An exec doesn't come by their network.
func (k kubectl) denyIngress(ctx context.Context) error {
	makingNetwork.Lock()
	defer makingNetwork.Unlock()
	name := k.qualified(sharedNetwork)
	found, err := k.run(ctx, "", "get", "networkpolicy", name, "--ignore-not-found", "--output", "name")
	if err == nil && found == "" {
		key, value, _ := strings.Cut(k.installation(), "=")
		policy, _ := json.Marshal(object{ // It has only strings.
			"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": object{"name": name},
			"spec": object{"podSelector": object{"matchLabels": object{key: value}}, "policyTypes": []string{"Ingress"}},
		})
		_, err = k.run(ctx, string(policy), "create", "--filename", "-")
	}
	if err != nil {
		return fmt.Errorf("keeping accounts apart takes `get` and `create` on networkpolicies: %w", err)
	}
	return nil
}

func (kubectl) release(context.Context, int64) {}
