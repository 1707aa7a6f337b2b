//go:build !wasm

package sdk

import (
	"context"
	"crypto/subtle"
	"os"
	"runtime"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
)

// What the services of each kind need of gRPC. A module has stand-ins.
//
//nolint:unused // They are embedded.
type (
	unimplementedPlugin   = reefv1.UnimplementedPluginServer
	unimplementedTools    = reefv1.UnimplementedToolsServer
	unimplementedProvider = reefv1.UnimplementedProviderServer
	unimplementedMemory   = reefv1.UnimplementedMemoryServer
	unimplementedChannel  = reefv1.UnimplementedChannelServer
	unimplementedWeb      = reefv1.UnimplementedWebServer

	chatStream   = grpc.ServerStreamingServer[reefv1.ChatEvent]
	listenStream = grpc.BidiStreamingServer[reefv1.Receipt, reefv1.Batch]
	webStream    = grpc.ServerStreamingServer[reefv1.WebResponse]
)

// Serve is for a process that implements the gRPC services itself, in place of a [Plugin].
// It returns when the host ends the process.
func Serve(register func(*grpc.Server, hclog.Logger)) {
	stderr, token := os.Stderr, os.Getenv(reefv1.EnvToken)
	log := hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, JSONFormat: true, Output: stderr})
	abandoned := exitIfAbandoned(stderr)
	admit := func(given, method string) error {
		if token == "" || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			return status.Error(codes.Unauthenticated, "the call lacks this launch's token")
		}
		if method == reefv1.Plugin_Configure_FullMethodName {
			abandoned.Stop()
			os.Stdout, os.Stderr = stderr, stderr // Nobody reads the pipes that go-plugin put there.
		}
		return nil
	}
	if runtime.GOOS == "darwin" { // Elsewhere the kernel does it.
		go exitWithParent()
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: reefv1.Handshake,
		Plugins:         reefv1.Services(func(g *grpc.Server) { register(g, log) }),
		GRPCServer:      func([]grpc.ServerOption) *grpc.Server { return reefv1.NewServer(admit) },
		Logger:          hclog.NewNullLogger(),
	})
}

// exitIfAbandoned covers a host that is killed while it launches the process, before the kernel has tied the two. Its pipes are then broken.
func exitIfAbandoned(stderr *os.File) *time.Timer {
	return time.AfterFunc(time.Second, func() {
		if _, err := stderr.WriteString("\n"); err != nil {
			os.Exit(1)
		}
	})
}

func exitWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	os.Exit(1)
}

func (p *Plugin) register(g *grpc.Server, log hclog.Logger) {
	s := &server{plugin: p, env: Env{Log: log}}
	reefv1.RegisterPluginServer(g, s)
	if len(p.Tools) > 0 || p.Toolbox != nil {
		reefv1.RegisterToolsServer(g, &toolsServer{base: s})
	}
	if p.Provider != nil {
		reefv1.RegisterProviderServer(g, &providerServer{provider: p.Provider})
	}
	if p.Memory != nil {
		reefv1.RegisterMemoryServer(g, &memoryServer{memory: p.Memory})
	}
	if p.Channel != nil {
		reefv1.RegisterChannelServer(g, &channelServer{channel: p.Channel})
	}
	if p.Web != nil {
		reefv1.RegisterWebServer(g, &webServer{handler: p.Web})
	}
	if p.Listener != nil {
		reefv1.RegisterListenerServer(g, &listenerServer{listener: p.Listener})
	}
	if p.Tunnel != nil {
		reefv1.RegisterTunnelServer(g, &tunnelServer{tunnel: p.Tunnel})
	}
	if p.Exporter != nil {
		reefv1.RegisterExporterServer(g, &exporterServer{exporter: p.Exporter})
	}
	if p.Renewer != nil {
		reefv1.RegisterRenewerServer(g, &renewerServer{renewer: p.Renewer})
	}
	if p.Transcriber != nil || p.Speaker != nil {
		reefv1.RegisterVoiceServer(g, &voiceServer{transcriber: p.Transcriber, speaker: p.Speaker})
	}
}

func withHandle(ctx context.Context, handle string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, reefv1.CallKey, handle)
}
