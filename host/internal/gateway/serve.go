package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/net/netutil"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/proto/system"
)

const (
	maxConnections = 1024
	maxHeaderBytes = 32 << 10

	headerTimeout = 10 * time.Second
	// patience is how long a client may take to send its request, and to take each piece of the answer.
	patience    = 30 * time.Second
	idleTimeout = 2 * time.Minute
)

// Listen opens the configured address, or takes the inherited socket if there is one. Neither may expose more than the config allows.
func Listen(cfg *config.Config, inherited net.Listener) (net.Listener, error) {
	if inherited != nil {
		if err := checkExposure(cfg, inherited.Addr()); err != nil {
			return nil, errors.Join(err, inherited.Close())
		}
		return inherited, nil
	}
	// What is judged must be what is bound, so a name is resolved just once.
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cfg.Gateway.Host, strconv.Itoa(cfg.Gateway.Port)))
	if err != nil {
		return nil, fmt.Errorf("gateway.host must be an address of this machine, without a port (%w)", err)
	}
	if err := checkExposure(cfg, address); err != nil {
		return nil, err
	}
	network := "tcp"
	if address.IP.To4() != nil { // Otherwise 0.0.0.0 would open every IPv6 address too.
		network = "tcp4"
	}
	switch listener, err := net.ListenTCP(network, address); {
	case system.IsAddressInUse(err):
		return nil, taken{address}
	case err != nil:
		return nil, fmt.Errorf("%w; check gateway.host and gateway.port", err)
	default:
		return listener, nil
	}
}

// taken is the error for an address that is in use.
type taken struct{ *net.TCPAddr }

func (t taken) Error() string {
	return fmt.Sprintf("another program listens on %s; stop it, or choose another port with --port or `host config set gateway.port PORT`", t.TCPAddr)
}

// CheckMove says why a gateway that listens at from couldn't move to the configured address.
func CheckMove(cfg *config.Config, from net.Addr) error {
	listener, err := Listen(cfg, nil)
	if err == nil {
		return listener.Close()
	}
	if address, ok := errors.AsType[taken](err); ok && address.Port == from.(*net.TCPAddr).Port { // The gateway itself has it.
		return nil
	}
	return err
}

func checkExposure(cfg *config.Config, address net.Addr) error {
	tcp, ok := address.(*net.TCPAddr)
	switch {
	case !ok:
		return fmt.Errorf("the socket %s is not TCP; give ListenStream= an address and a port", address)
	case !tcp.IP.IsLoopback() && !cfg.Gateway.AllowPublicBind:
		return config.PublicBindError(address.String())
	case !cfg.Gateway.RequirePairing && exposed(cfg, tcp.AddrPort().Addr()):
		return errors.New("with a public address or a tunnel, require_pairing = false would let strangers act as you; run `host config set gateway.require_pairing true`, and keep gateway.auth.mode other than none")
	}
	return nil
}

// exposed reports whether callers may be on other machines, whatever their address says.
func exposed(cfg *config.Config, bound netip.Addr) bool {
	return !bound.IsLoopback() || cfg.Tunnel.Provider != "none" && cfg.Tunnel.Provider != ""
}

// Serve answers requests on a listener from [Listen] until the context ends, and closes the listener.
// The requests that were open go on. finish waits for them as long as it is told, and then cuts them off.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) (finish func(time.Duration), err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	requests, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	g.bound, g.open = listener.Addr().(*net.TCPAddr).AddrPort(), ctx
	server := &http.Server{
		Handler:           g,
		BaseContext:       func(net.Listener) context.Context { return requests },
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       patience,
		IdleTimeout:       idleTimeout,
		ErrorLog:          g.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Warn}),
	}
	listener = netutil.LimitListener(listener, maxConnections)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	if err = server.Serve(listener); ctx.Err() != nil {
		err = nil
	}
	return func(grace time.Duration) {
		defer cutOff()
		defer time.AfterFunc(grace, cutOff).Stop()
		if server.Shutdown(requests) != nil {
			_ = server.Close()
			return
		}
		g.sockets.Wait()
	}, err
}
