// Package plugintest runs a plugin as a real process, and holds the conformance suite of each plugin kind.
package plugintest

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// Main is a package's TestMain. It makes the test binary serve as the plugin when [Start] launches it.
func Main(m *testing.M, build func() sdk.Plugin) {
	if os.Getenv(reefv1.Handshake.MagicCookieKey) != "" {
		sdk.Run(build(), nil)
	}
	os.Exit(m.Run())
}

// Options set up one launch.
type Options struct {
	// Command is the plugin's program and arguments. The default is the test binary: see [Main].
	Command []string
	// Config is sent as the plugin's settings.
	Config any
	// Env is added to its environment, which is otherwise empty.
	Env []string
	// DataDir is its private folder. The default is a new one.
	DataDir string
	// Site is what the host tells a bundled memory plugin.
	Site *reefv1.Site
	// Datasheets are the folders that hold them.
	Datasheets []string
	// BoardTypes has the type of each board, by its name.
	BoardTypes map[string]string
	// Vectors has the [Memory] suite require them, as a manifest's `vectors` does. Otherwise they are checked if the plugin has them.
	Vectors bool
	// Host answers its calls to the host.
	Host reefv1.HostServer
	// Wasm is a module and its grant. Command must then name the runner, reef-wasm.
	// Path arguments work only if the module lies beside or below its plugin.toml.
	// Without a CacheDir, the module is compiled at each launch.
	Wasm *reefv1.WasmGrant
}

// Process is a running plugin. Wrap it in the client of its kind, such as [reefv1.NewMemoryClient].
type Process struct {
	*grpc.ClientConn
	cmd *exec.Cmd
}

// Start launches and configures the plugin, and stops it when the test ends.
func Start(tb testing.TB, opts Options) *Process {
	tb.Helper()
	if opts.Command == nil {
		self, err := os.Executable()
		check(tb, err)
		opts.Command = []string{self}
	}
	if opts.DataDir == "" {
		opts.DataDir = tb.TempDir()
	}
	// tb.TempDir is often too long for a socket's path.
	sockets, err := os.MkdirTemp("", "reef")
	check(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(sockets) })

	token := rand.Text()
	cmd := exec.Command(opts.Command[0], opts.Command[1:]...)
	cmd.Env = append([]string{reefv1.EnvToken + "=" + token, plugin.EnvUnixSocketDir + "=" + sockets}, opts.Env...)
	if module := opts.Wasm.GetModule(); len(module) > 0 {
		cmd.Dir = pluginFolder(module[0])
		cmd.Path, err = filepath.Abs(cmd.Path)
		check(tb, err)
	}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  reefv1.Handshake,
		Plugins:          reefv1.Services(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd:              cmd,
		SkipHostEnv:      true,
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard}),
		Stderr:           tb.Output(),
	})
	process := &Process{cmd: cmd}
	tb.Cleanup(func() {
		process.Kill()
		client.Kill()
	})
	socket, err := client.Start()
	check(tb, err)
	process.ClientConn, err = reefv1.Dial(socket.String(), token)
	check(tb, err)
	tb.Cleanup(func() { _ = process.Close() })

	config, err := json.Marshal(opts.Config)
	check(tb, err)
	_, err = reefv1.NewPluginClient(process).Configure(tb.Context(), &reefv1.ConfigureRequest{
		Config:     string(config),
		DataDir:    opts.DataDir,
		HostSocket: serveHost(tb, opts.Host, filepath.Join(sockets, "host")),
		Wasm:       opts.Wasm,
		Site:       opts.Site,
		Datasheets: opts.Datasheets,
		BoardTypes: opts.BoardTypes,
	})
	check(tb, err)
	return process
}

// pluginFolder is where the host would start a module's runner, which reads the manifest there.
func pluginFolder(module string) string {
	for dir := filepath.Dir(module); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, manifest.FileName)); err == nil {
			return dir
		}
	}
	return filepath.Dir(module)
}

// Kill ends the process at once, as the host does.
func (p *Process) Kill() {
	if p.cmd.Process != nil {
		_ = p.cmd.Process.Kill()
	}
}

// Call runs a tool with the host's usual output limit. Give a path argument as [Path] does.
func (p *Process) Call(tb testing.TB, tool string, args map[string]any) *reefv1.CallResponse {
	tb.Helper()
	response, err := reefv1.NewToolsClient(p).Call(tb.Context(), Request(tb, tool, args))
	check(tb, err)
	return response
}

// Request is what [Process.Call] sends.
func Request(tb testing.TB, tool string, args map[string]any) *reefv1.CallRequest {
	tb.Helper()
	encoded, err := json.Marshal(args)
	check(tb, err)
	return &reefv1.CallRequest{Tool: tool, Arguments: string(encoded), Handle: "test", MaxOutput: 32 << 10}
}

// Path is a path argument as the host sends it.
func Path(root, relative string, hidden ...string) manifest.ResolvedPath {
	return manifest.ResolvedPath{Root: root, Relative: relative, Name: relative, Hidden: hidden}
}

func serveHost(tb testing.TB, host reefv1.HostServer, socket string) string {
	tb.Helper()
	if host == nil {
		return ""
	}
	listener, err := net.Listen("unix", socket)
	check(tb, err)
	server := reefv1.NewServer(func(string, string) error { return nil })
	reefv1.RegisterHostServer(server, host)
	go func() { _ = server.Serve(listener) }()
	tb.Cleanup(server.Stop)
	return socket
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
