package bridge

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/reef/reef/plugins/skill/browser/internal/proxy"
	"github.com/reef/reef/proto/system"
)

// Flags have Chromium use a proxy for everything, and make no requests of its own.
func Flags(proxyAddress string, headed bool) []string {
	flags := strings.Fields(strings.NewReplacer("PROXY", proxyAddress, "NOWHERE", "https://"+proxy.Nowhere).Replace(`
		--proxy-server=http://PROXY --proxy-bypass-list=<-loopback> --disable-quic
		--webrtc-ip-handling-policy=disable_non_proxied_udp --force-webrtc-ip-handling-policy=disable_non_proxied_udp

		--disable-background-networking --disable-component-update --disable-sync --disable-domain-reliability --no-pings
		--disable-default-apps --disable-extensions --disable-component-extensions-with-background-pages --disable-breakpad
		--disable-client-side-phishing-detection --disable-field-trial-config --disable-auto-reload
		--disable-features=AutofillServerCommunication,NetworkTimeServiceQuerying,OptimizationHints,Translate,MediaRouter,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PreconnectToSearch,AimEnabled,AimServerEligibilityEnabled,BackForwardCache,Prerender2
		--gaia-url=NOWHERE --component-updater=url-source=NOWHERE --gcm-checkin-url=NOWHERE

		--no-first-run --no-default-browser-check --hide-crash-restore-bubble --password-store=basic --use-mock-keychain
		--deny-permission-prompts --mute-audio --disable-dev-shm-usage --enable-aggressive-domstorage-flushing
		--disable-backgrounding-occluded-windows --window-size=1280,900 --disk-cache-size=104857600`))
	flags = append(flags, "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1")
	if !headed {
		flags = append(flags, "--headless", "--disable-gpu")
	}
	if os.Geteuid() == 0 { // It refuses to start otherwise.
		flags = append(flags, "--no-sandbox")
	}
	return flags
}

// command is Chromium and its flags.
func (s *sandbox) command() ([]string, error) {
	program, err := s.findChromium()
	if err != nil {
		return nil, err
	}
	address, err := s.proxy()
	if err != nil {
		return nil, err
	}
	argv := append([]string{program}, Flags(address, s.headed)...)
	if !canNest() {
		argv = append(argv, "--no-sandbox")
	}
	return argv, nil
}

func (s *sandbox) findChromium() (string, error) {
	if s.chromium != "" {
		path, err := exec.LookPath(s.chromium)
		if err != nil {
			return "", fmt.Errorf("browser.native_chrome_path names %s, which is no program", s.chromium)
		}
		return path, nil
	}
	for _, name := range []string{
		"chromium", "google-chrome", "google-chrome-stable", "chromium-browser", "chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: "Chromium", Err: exec.ErrNotFound}
}

// canNest reports whether Chromium can make its own sandbox, for which on Linux it maps its user into a new namespace.
func canNest() bool {
	if runtime.GOOS != "linux" {
		return true
	}
	file, err := os.OpenFile("/proc/self/uid_map", os.O_WRONLY, 0)
	return err == nil && file.Close() == nil && exec.Command("unshare", "--map-root-user", "true").Run() == nil
}

// lendChromium returns the variables that have agent-browser start Chromium with these flags. Its own
// setting for flags splits them at commas, so they go in a script.
func (s *sandbox) lendChromium() ([]string, error) {
	script := filepath.Join(os.TempDir(), "chromium")
	env := []string{"AGENT_BROWSER_EXECUTABLE_PATH=" + script, "AGENT_BROWSER_SOCKET_DIR=" + os.TempDir(), fmt.Sprint("AGENT_BROWSER_HEADED=", s.headed)}
	if _, err := os.Stat(script); err == nil {
		return env, nil
	}
	argv, err := s.command()
	if err != nil {
		return nil, err
	}
	for i, word := range argv {
		argv[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	text := fmt.Sprintf("#!/bin/sh\nexec %s \"$@\" %s about:blank\n", argv[0], strings.Join(argv[1:], " "))
	return env, os.WriteFile(script, []byte(text), 0o700) //nolint:gosec // It is to be run.
}

// browse answers once Chromium does, and then joins the stream to its debugging pipe.
func (s *sandbox) browse(stream net.Conn, answer func(Outcome, error)) {
	profile, release, err := claimProfile()
	if err != nil {
		answer(Outcome{}, err)
		return
	}
	defer release()
	cmd, pipe, err := s.launch(profile)
	if answer(Outcome{}, err); err != nil {
		return
	}
	splice(pipe, stream)
	defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // With its pipe closed, it saves the profile and exits.
}

// claimProfile gives the kept profile or, if another host has that open, a passing one.
func claimProfile() (dir string, release func(), err error) {
	lock, err := os.OpenFile("profile.lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return "", nil, err
	}
	if system.Lock(lock, system.Try) != nil {
		_ = lock.Close()
		dir, err = os.MkdirTemp("", "profile")
		return dir, func() { _ = os.RemoveAll(dir) }, err
	}
	// Chromium's own lock outlives a kill, and names a process id that means nothing in another sandbox.
	_ = os.Remove("profile/SingletonLock")
	dir, err = filepath.Abs("profile")
	return dir, func() { _ = lock.Close() }, err
}

func (s *sandbox) launch(profile string) (*exec.Cmd, io.ReadWriteCloser, error) {
	if runtime.GOOS == "windows" { // Go can't hand Chromium its two pipes there.
		return nil, nil, errors.New("on Windows Reef can't start Chromium; run Reef under WSL")
	}
	argv, err := s.command()
	if err != nil {
		return nil, nil, err
	}
	reads, commands, err := os.Pipe()
	replies, writes, err2 := os.Pipe()
	if err = errors.Join(err, err2); err != nil {
		return nil, nil, err
	}
	var stderr lastWords
	cmd := exec.Command(argv[0], append(argv[1:], "--remote-debugging-pipe", "--no-startup-window", "--user-data-dir="+profile)...)
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{reads, writes}, &stderr, time.Second
	err = cmd.Start()
	_, _ = reads.Close(), writes.Close()
	pipe := debugPipe{bufio.NewReader(replies), commands}
	if err == nil {
		_, _ = io.WriteString(pipe, `{"id":0,"method":"Browser.getVersion"}`+"\x00") // If it has exited, the read fails.
		if _, err = pipe.ReadBytes(0); err != nil {
			err = cmp.Or(cmd.Wait(), err)
		}
	}
	if err != nil {
		_, _ = commands.Close(), replies.Close()
		return nil, nil, fmt.Errorf("%s didn't start: %w%s", argv[0], err, &stderr)
	}
	return cmd, pipe, nil
}

type debugPipe struct {
	*bufio.Reader
	io.WriteCloser
}
