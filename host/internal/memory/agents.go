package memory

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// profileMark starts no scope of the default agent's.
const profileMark = "@"

// keptApart gives a profile's scopes a prefix, since agents may share a backend's database.
// A bundled backend is told whose it is, and keeps them apart by itself.
func keptApart(conn grpc.ClientConnInterface, backend *registry.Plugin, agentID string) grpc.ClientConnInterface {
	switch {
	case backend.Bundled:
		return conn
	case agentID == "":
		return ownScopes{conn, ""}
	}
	return ownScopes{conn, profileMark + agentID + "/"}
}

// ownScopes is a backend as one agent sees it: with its own scopes under their plain names, and no others.
type ownScopes struct {
	grpc.ClientConnInterface
	prefix string
}

func (o ownScopes) Invoke(ctx context.Context, method string, request, reply any, opts ...grpc.CallOption) error {
	if o.prefix != "" {
		request = o.prefixed(request.(proto.Message))
	}
	err := o.ClientConnInterface.Invoke(ctx, method, request, reply, opts...)
	switch reply := reply.(type) {
	case *reefv1.MemoryCounts:
		reply.Counts = slices.DeleteFunc(reply.GetCounts(), func(c *reefv1.MemoryCount) bool { return !o.claim(&c.Scope) })
	case *reefv1.Unindexed:
		reply.Entries = slices.DeleteFunc(reply.GetEntries(), func(e *reefv1.StoreRequest) bool { return !o.claim(&e.Scope) })
	}
	return err
}

func (o ownScopes) prefixed(request proto.Message) proto.Message {
	switch request := proto.Clone(request).(type) {
	case *reefv1.UnindexedRequest:
		request.ScopePrefix = o.prefix
		return request
	case interface {
		proto.Message
		GetEntries() []*reefv1.StoreRequest
	}:
		for _, entry := range request.GetEntries() {
			entry.Scope = o.prefix + entry.GetScope()
		}
		return request
	default:
		m := request.ProtoReflect()
		if scope := m.Descriptor().Fields().ByName("scope"); scope != nil {
			m.Set(scope, protoreflect.ValueOfString(o.prefix+m.Get(scope).String()))
		}
		return request
	}
}

// claim reports whether a backend's scope is the agent's, and leaves its plain name.
func (o ownScopes) claim(scope *string) (own bool) {
	if o.prefix == "" {
		return !strings.HasPrefix(*scope, profileMark)
	}
	*scope, own = strings.CutPrefix(*scope, o.prefix)
	return own
}
