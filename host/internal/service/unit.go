package service

import (
	"fmt"
	"io"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
)

const (
	unitHeader      = "# `host service install` replaces this file. Make changes with `systemctl edit`.\n"
	noNewPrivileges = "NoNewPrivileges=yes"

	// KillMode=mixed sends SIGTERM to the daemon alone, whose plugins must last until it has drained.
	// OOMPolicy=continue keeps it running when the kernel kills one of the agent's commands.
	supervision = `
		Type=notify
		NotifyAccess=main
		WatchdogSec=60
		Restart=always
		RestartSec=5
		KillMode=mixed
		OOMPolicy=continue
		ExecReload=/bin/sh -c "kill -HUP ${MAINPID}"
		SyslogIdentifier=reef
		LimitCORE=0`

	// commandSupervision is for a command, which tells systemd nothing. The host exits with 130 once a signal has ended it.
	// Delegate lets a container engine below it set limits.
	commandSupervision = `
		Type=exec
		Restart=always
		RestartSec=5
		SuccessExitStatus=130
		KillMode=mixed
		OOMPolicy=continue
		Delegate=yes
		LimitCORE=0`

	// hardening needs no rights, and leaves Reef's own sandbox working. That rules out:
	//   - RestrictSUIDSGID, which blocks openat2, and an allow-list of calls, which would have to follow the agent's commands;
	//   - MemoryDenyWriteExecute, since wazero compiles modules;
	//   - PrivateTmp, ProtectHome and ProtectSystem, since roots and the terminal's sockets may be anywhere;
	//   - ProtectKernelTunables, ProtectKernelLogs and ProtectHostname, under which a user namespace can't mount /proc.
	hardening = noNewPrivileges + `
		LockPersonality=yes
		RestrictRealtime=yes
		RestrictNamespaces=user mnt pid ipc net
		RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
		SystemCallArchitectures=native
		SystemCallFilter=~@clock @cpu-emulation @debug @module @obsolete @raw-io @reboot @swap
		SystemCallErrorNumber=EPERM`

	// rootHardening keeps what it takes to build a sandbox, to work on others' files, and to listen on port 80.
	rootHardening = `
		CapabilityBoundingSet=CAP_SYS_ADMIN CAP_NET_ADMIN CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_NET_BIND_SERVICE
		ProtectControlGroups=yes
		ProtectKernelModules=yes`
)

// unitFile collects a unit's settings.
type unitFile []*unit.UnitOption

// add takes lines of Name=value.
func (f *unitFile) add(section, lines string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		*f = append(*f, unit.NewUnitOption(section, name, value))
	}
}

func (f *unitFile) String() string {
	text, _ := io.ReadAll(unit.Serialize(*f)) // It reads from memory.
	return unitHeader + string(text)
}

func (s *systemd) render(d Definition) ([]string, error) {
	if strings.ContainsAny(d.Command[0], `"'\`) {
		return nil, fmt.Errorf("systemd runs no program with a quote or a backslash in its path; move Reef out of %s", d.Command[0])
	}
	var socket string
	if d.Socket != "" {
		var f unitFile
		f.add("Unit", "Description=Reef's gateway")
		f.add("Socket", "ListenStream="+escapeSpecifiers(d.Socket)+"\nFreeBind=yes")
		f.add("Install", "WantedBy=sockets.target")
		socket = f.String()
	}
	return []string{s.renderService(d), socket}, nil
}

func (s *systemd) renderService(d Definition) string {
	var f unitFile
	description, supervision := "Reef, a personal AI agent", supervision
	if s.command != "" {
		description, supervision = "Reef's "+s.command, commandSupervision+"\nSyslogIdentifier=reef-"+s.command
	}
	f.add("Unit", "Description="+description+"\nStartLimitIntervalSec=0")
	if d.Socket != "" {
		f.add("Unit", fmt.Sprintf("Requires=%s\nAfter=%[1]s", s.socketUnit()))
	}
	f.add("Service", "ExecStart="+commandLine(d.Command))
	for _, pair := range d.Env {
		f.add("Service", "Environment="+quote(pair))
	}
	f.add("Service", "EnvironmentFile=-"+escapeSpecifiers(escapeGlob(EnvFile(s.home))))
	f.add("Service", fmt.Sprintf("%s\nTimeoutStopSec=%.0f", supervision, stopTimeout.Seconds()))
	if !d.Privileged {
		f.add("Service", hardening)
	}
	if !s.system {
		f.add("Install", "WantedBy=default.target")
		return f.String()
	}
	f.add("Unit", "Wants=network-online.target\nAfter=network-online.target")
	f.add("Service", "User=root") // Only then is HOME set.
	if !d.Privileged {
		f.add("Service", rootHardening)
	}
	f.add("Install", "WantedBy=multi-user.target")
	return f.String()
}

// commandLine doubles $ in the arguments only: systemd reads no variables in the program's path.
func commandLine(command []string) string {
	words := []string{quote(command[0])}
	for _, arg := range command[1:] {
		words = append(words, quote(strings.ReplaceAll(arg, "$", "$$")))
	}
	return strings.Join(words, " ")
}

func quote(word string) string { return `"` + escapeSpecifiers(backslash(word, `\"`)) + `"` }

func escapeSpecifiers(text string) string { return strings.ReplaceAll(text, "%", "%%") }

func escapeGlob(path string) string { return backslash(path, `\*?[`) }

// backslash puts one before each of the special characters.
func backslash(text, special string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if strings.IndexByte(special, b) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(b)
	}
	return escaped.String()
}
