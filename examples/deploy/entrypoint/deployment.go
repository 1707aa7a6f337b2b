package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	gatewayPort, acpPort = int64(8080), int64(2529)
	everywhere, loopback = "0.0.0.0", "127.0.0.1"
)

// deployment is what the container's variables ask for.
type deployment struct {
	// config has Reef's own keys, less the token.
	config table
	token  string
	// lan is the leave to listen on every address.
	lan bool
	acp bool
}

func readDeployment(home string) (*deployment, error) {
	config, err := readSource(home)
	if err != nil {
		return nil, err
	}
	if foreign := dropForeign(config); len(foreign) > 0 {
		log.Printf("Reef has no use for OpenClaw's %s", strings.Join(foreign, ", "))
	}
	d := &deployment{config: config}
	for _, step := range []func() error{d.checkTables, d.respell, d.takeToken, d.placeGateway, d.placeACP} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// dropForeign removes what Spritz adds to the config of any image.
func dropForeign(config table) (names []string) {
	browser, _ := config["browser"].(table)
	camelCase := slices.ContainsFunc(slices.Collect(maps.Keys(browser)), func(name string) bool { return name != strings.ToLower(name) })
	for _, name := range []string{"browser", "channels", "messages"} {
		if (name != "browser" || camelCase) && (key{name}).take(config) != nil {
			names = append(names, name)
		}
	}
	return names
}

// checkTables keeps the later steps from writing over a value such as "auth": "none".
func (d *deployment) checkTables() error {
	for _, name := range []string{"acp", "gateway", "gateway.auth", "gateway.auth.trustedProxy", "gateway.auth.trusted_proxy"} {
		switch dotted(name).in(d.config).(type) {
		case table, nil:
		default:
			return fmt.Errorf("%s must be an object with keys of its own", name)
		}
	}
	return nil
}

// respell gives OpenClaw's keys their names in Reef. One that neither knows stays, for the host to refuse.
func (d *deployment) respell() error {
	for _, names := range [][2]string{
		{"gateway.trustedProxies", "gateway.trusted_proxies"},
		{"gateway.controlUi.allowedOrigins", "gateway.allowed_origins"},
		{"gateway.controlUi.basePath", "gateway.base_path"},
		{"gateway.auth.trustedProxy.userHeader", "gateway.auth.trusted_proxy.user_header"},
		{"gateway.auth.trustedProxy.requiredHeaders", "gateway.auth.trusted_proxy.required_headers"},
		{"gateway.auth.trustedProxy.allowUsers", "gateway.auth.trusted_proxy.allow_users"},
		{"gateway.auth.trustedProxy.allowLoopback", "gateway.auth.trusted_proxy.allow_loopback"},
	} {
		theirs, ours := dotted(names[0]), dotted(names[1])
		if value := theirs.take(d.config); value != nil {
			if ours.in(d.config) != nil {
				return fmt.Errorf("%s is another name for %s, and both are set; remove one", theirs, ours)
			}
			ours.set(d.config, value)
		}
		if parent, ok := theirs[:len(theirs)-1].in(d.config).(table); ok && len(parent) == 0 {
			theirs[:len(theirs)-1].take(d.config)
		}
	}
	return nil
}

// take removes a key, and gives its text unless a variable replaces that.
func (d *deployment) take(name, variableName string) (source, text string, err error) {
	value := dotted(name).take(d.config)
	if source, text = variable(variableName); text != "" {
		return source, text, nil
	}
	text, isText := value.(string)
	if !isText && value != nil {
		return "", "", fmt.Errorf("%s must be text", name)
	}
	return name, text, nil
}

func (d *deployment) takeToken() (err error) {
	_, d.token, err = d.take("gateway.auth.token", "GATEWAY_TOKEN")
	return err
}

func (d *deployment) placeGateway() error {
	source, mode, err := d.take("gateway.mode", "GATEWAY_MODE")
	if err != nil {
		return err
	}
	if mode != "" && mode != "local" {
		return fmt.Errorf("%s must be local, not %q: the gateway runs in this container", source, mode)
	}
	if err := d.bind(); err != nil {
		return err
	}
	open := dotted("gateway.auth.mode").in(d.config) == "none" || dotted("gateway.require_pairing").in(d.config) == false
	if d.lan && open {
		return errors.New("refusing to bind the gateway to lan without auth; set gateway.auth.mode to token or trusted-proxy, or gateway.bind to loopback")
	}
	return d.port("gateway.port", "GATEWAY_PORT", gatewayPort)
}

func (d *deployment) bind() error {
	host := dotted("gateway.host")
	source, bind, err := d.take("gateway.bind", "GATEWAY_BIND")
	switch {
	case err != nil:
		return err
	case host.in(d.config) != nil && bind == "":
		return nil // The config gives the address in Reef's own terms, and so must give the leave too.
	case host.in(d.config) != nil && source == "gateway.bind":
		return errors.New("gateway.bind and gateway.host are both set; remove one")
	case bind == "loopback":
		host.set(d.config, loopback)
	case bind == "lan" || bind == "":
		d.lan = true
		host.set(d.config, everywhere)
		d.fill("gateway.allow_public_bind", true)
	default:
		return fmt.Errorf("%s must be lan or loopback, not %q", source, bind)
	}
	return nil
}

func (d *deployment) placeACP() (err error) {
	enabled := dotted("acp.enabled")
	if source, _ := variable("ACP_ENABLED"); source != "" || enabled.in(d.config) == nil {
		on, err := switchedOn("ACP_ENABLED", true)
		if err != nil {
			return err
		}
		enabled.set(d.config, on)
	}
	d.acp = enabled.in(d.config) != false
	_, address := variable("ACP_BIND")
	if address != "" {
		dotted("acp.host").set(d.config, cmp.Or(map[string]string{"lan": everywhere, "loopback": loopback}[address], address))
	}
	if d.lan || address != "" {
		d.fill("acp.host", everywhere)
		d.fill("acp.allow_public_bind", true)
	}
	if _, path := variable("ACP_PATH"); path != "" {
		dotted("acp.path").set(d.config, path)
	}
	return d.port("acp.port", "ACP_PORT", acpPort)
}

func (d *deployment) port(name, variableName string, fallback int64) error {
	if source, text := variable(variableName); text != "" {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return fmt.Errorf("%s must be a port's number, not %q", source, text)
		}
		dotted(name).set(d.config, int64(port))
	}
	d.fill(name, fallback)
	return nil
}

// fill sets a key that the deployment's config leaves out.
func (d *deployment) fill(name string, value any) {
	if dotted(name).in(d.config) == nil {
		dotted(name).set(d.config, value)
	}
}
