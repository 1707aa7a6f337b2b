package plugintest

import (
	"math/rand/v2"
	"net"
	"sync"
)

var given sync.Map

// SpareAddress is a loopback address for a server that can't pick its own port. It lies below
// the ports that the kernel hands out, one of which another test could get before the server has started.
func SpareAddress() *net.TCPAddr {
	const first, end = 10_000, 32_768
	for {
		address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: first + rand.IntN(end-first)} //nolint:gosec // It is no secret.
		if _, taken := given.LoadOrStore(address.Port, true); taken {
			continue
		}
		if listener, err := net.ListenTCP("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}
