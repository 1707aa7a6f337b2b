package webproxy

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strconv"
)

// From RFC 1928.
const (
	version                    = 5
	ipv4, domainName           = 1, 3
	succeeded, hostUnreachable = 0, 4
)

func (p *Proxy) relay(ctx context.Context, client net.Conn) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	host, port, err := handshake(client)
	if err != nil {
		return
	}
	reply := func(code byte) { _, _ = client.Write([]byte{version, code, 0, ipv4, 0, 0, 0, 0, 0, 0}) }
	var server net.Conn
	if address := p.find(host, port); address != "" {
		server, _ = new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	if server == nil {
		reply(hostUnreachable)
		return
	}
	reply(succeeded)
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func handshake(client net.Conn) (host, port string, err error) {
	read := func(n byte) []byte {
		data := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(client, data)
		}
		return data
	}
	read(read(2)[1]) // The ways to sign in, of which none is needed.
	_, _ = client.Write([]byte{version, 0})
	switch read(4)[3] {
	case domainName:
		host = string(read(read(1)[0]))
	case ipv4:
		host = net.IP(read(net.IPv4len)).String()
	default:
		host = net.IP(read(net.IPv6len)).String()
	}
	port = strconv.Itoa(int(binary.BigEndian.Uint16(read(2))))
	return host, port, err
}
