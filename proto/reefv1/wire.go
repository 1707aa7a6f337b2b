//go:build !wasm

package reefv1

import (
	"context"
	"net"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/system"
)

const (
	// MaxMessageSize bounds one gRPC message, in either direction.
	MaxMessageSize = 64 << 20

	// EnvToken holds the secret of one launch. Calls in both directions carry it under TokenKey.
	EnvToken = "REEF_PLUGIN_TOKEN" //nolint:gosec // A variable's name.
	// EnvControl holds the socket of Control, for a service's subcommand.
	EnvControl = "REEF_CONTROL_SOCKET"

	// TokenKey is the metadata key of the launch token.
	TokenKey = "reef-token"
	// CallKey is the metadata key of a tool call's handle.
	CallKey = "reef-call"
	// AgentKey is the metadata key with which a command addresses another agent.
	AgentKey = "reef-agent"

	// A fixed window spares a local socket the pings that estimate bandwidth.
	windowSize = 1 << 20
)

// Handshake is what go-plugin checks before the first call.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  manifest.Protocol,
	MagicCookieKey:   "REEF_PLUGIN",
	MagicCookieValue: "reef",
}

// Services adapts a function that registers gRPC services to go-plugin.
// The dialling side needs no such function, and passes nil.
func Services(register func(*grpc.Server)) plugin.PluginSet {
	return plugin.PluginSet{"reef": services{register: register}}
}

type services struct {
	plugin.NetRPCUnsupportedPlugin
	register func(*grpc.Server)
}

func (s services) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(server)
	return nil
}

func (services) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// Dial returns a connection to a local socket, which carries token on each call.
func Dial(socket, token string) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:localhost",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return system.Dial(ctx, socket)
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithPerRPCCredentials(launchToken(token)),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessageSize), grpc.MaxCallSendMsgSize(MaxMessageSize)),
		grpc.WithStaticStreamWindowSize(windowSize),
		grpc.WithStaticConnWindowSize(windowSize),
		grpc.WithDisableRetry(),
		grpc.WithIdleTimeout(0),
	)
}

// NewServer returns a server that runs a call only if admit accepts its token and full method name.
func NewServer(admit func(token, method string) error) *grpc.Server {
	return grpc.NewServer(
		grpc.WaitForHandlers(true),
		grpc.NumStreamWorkers(2), // They keep their grown stacks. Further calls get goroutines of their own.
		grpc.MaxRecvMsgSize(MaxMessageSize),
		grpc.MaxSendMsgSize(MaxMessageSize),
		grpc.StaticStreamWindowSize(windowSize),
		grpc.StaticConnWindowSize(windowSize),
		grpc.UnaryInterceptor(func(ctx context.Context, req any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if err := admit(Metadata(ctx, TokenKey), info.FullMethod); err != nil {
				return nil, err
			}
			return next(ctx, req)
		}),
		grpc.StreamInterceptor(func(srv any, stream grpc.ServerStream, info *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			if err := admit(Metadata(stream.Context(), TokenKey), info.FullMethod); err != nil {
				return err
			}
			return next(srv, stream)
		}),
	)
}

// Metadata returns the value that the caller sent under key, or "".
func Metadata(ctx context.Context, key string) string {
	if values := metadata.ValueFromIncomingContext(ctx, key); len(values) == 1 {
		return values[0]
	}
	return ""
}

type launchToken string

func (t launchToken) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{TokenKey: string(t)}, nil
}

// RequireTransportSecurity is false because the socket lies in a folder that only its owner can enter.
func (launchToken) RequireTransportSecurity() bool { return false }
