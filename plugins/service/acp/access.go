package main

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/schema"
)

const bearerProtocol = "bearer."

// admit judges a handshake. No header can make a peer a trusted one.
func (s *site) admit(r *http.Request) (*reefv1.Admission, error) {
	admission := &reefv1.Admission{Token: tokenOf(r), Origin: r.Header.Get("Origin")}
	if admission.GetToken() == "" {
		peer := addressOf(r.RemoteAddr)
		local := addressOf(fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)))
		if !s.trusted.include(peer, peer == local || isOwn(peer)) {
			return nil, status.Errorf(codes.Unauthenticated, "send a token of the gateway as Authorization: Bearer TOKEN; acp.trusted_peers doesn't cover %s", peer)
		}
		admission.TrustedPeer = peer.String()
	}
	_, err := s.control.AdmitClient(r.Context(), admission)
	return admission, err
}

func httpStatus(refusal error) int {
	switch status.Code(refusal) {
	case codes.Unauthenticated:
		return http.StatusUnauthorized
	case codes.PermissionDenied:
		return http.StatusForbidden
	case codes.ResourceExhausted:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

func tokenOf(r *http.Request) string {
	var bearer, offered string
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		bearer = strings.TrimSpace(token)
	}
	for protocol := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if token, ok := strings.CutPrefix(strings.TrimSpace(protocol), bearerProtocol); ok {
			offered = token
		}
	}
	return cmp.Or(r.Header.Get("X-Reef-Token"), bearer, offered, r.URL.Query().Get("token"))
}

// addressOf is the zero address, which no range holds, if there is none.
func addressOf(hostAndPort string) netip.Addr {
	parsed, _ := netip.ParseAddrPort(hostAndPort)
	return parsed.Addr().Unmap().WithZone("")
}

// isOwn says whether an address is this machine's. A program here can dial one of them from another.
func isOwn(address netip.Addr) bool {
	own, _ := net.InterfaceAddrs() // Where they can't be listed, the connection's own address is still known.
	return address.IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}

// peers need no token.
type peers []netip.Prefix

// parsePeers takes entries that the host has checked.
func parsePeers(entries []string) (all peers) {
	for _, entry := range entries {
		all = append(all, schema.ParseNetwork(entry))
	}
	return all
}

// include covers this machine only by its exact address or a loopback range.
// Otherwise a command that the model runs could approve its own calls.
func (p peers) include(peer netip.Addr, thisMachine bool) bool {
	return slices.ContainsFunc(p, func(entry netip.Prefix) bool {
		return entry.Contains(peer) && (!thisMachine || entry.IsSingleIP() || entry.Addr().IsLoopback())
	})
}
