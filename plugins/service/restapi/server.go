package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const jsonType = "application/json"

type server struct {
	control sdk.ControlClient
	scratch string
	// muxes are tried in order. One can't hold both CoPaw's /api/cron/jobs/{id} and ZeroClaw's /api/cron/{id}/runs.
	muxes []*http.ServeMux
	// editing is held by a request that reads the config in order to change it.
	editing sync.Mutex
}

func (s *server) start(env sdk.Env) {
	s.control, s.scratch = env.Control, env.DataDir
	document := newDocument()

	own := http.NewServeMux()
	own.Handle(bridgePath, bridge{env.Control})
	own.Handle("GET "+documentPath, serveDocument(document))
	s.muxes = append(s.muxes, own)

	copaw := s.newTable("CoPaw", document)
	for _, add := range []func(table){s.turnRoutes, s.chatRoutes, s.providerRoutes, s.envRoutes, s.skillRoutes, s.jobRoutes, s.agentRoutes, s.fileRoutes, s.settingRoutes, s.usageRoutes} {
		add(copaw)
	}
	s.zeroClawRoutes(s.newTable("ZeroClaw", document))
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Header.Set("Content-Type", jsonType) // Every body is JSON, though `curl -d` calls it a form.
	for _, mux := range s.muxes {
		if _, pattern := mux.Handler(r); pattern != "" {
			mux.ServeHTTP(w, r)
			return
		}
	}
	refusal := unserved(r)
	writeJSON(w, refusal.status, refusal)
}

// table holds operations. Their Go types check the requests, and describe them in the document.
type table struct {
	api huma.API
	tag string
}

func (s *server) newTable(tag string, document *huma.OpenAPI) table {
	mux := http.NewServeMux()
	s.muxes = append(s.muxes, mux)
	formats := map[string]huma.Format{jsonType: {Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: readJSON}}
	return table{humago.New(mux, huma.Config{OpenAPI: document, Formats: formats, DefaultFormat: jsonType}), tag}
}

type (
	// nothing is a request without parameters or a body.
	nothing struct{}
	// with is a request or an answer that is only a body.
	with[T any] struct{ Body T }
	// byID is a request that names a thing in its path.
	byID struct {
		ID string `path:"id"`
	}
	// update is a request that names a thing, and has a body.
	update[T any] struct {
		ID   string `path:"id"`
		Body T
	}
	// Lenient, embedded in a body's type, accepts the further keys that real clients send.
	Lenient struct {
		_ struct{} `additionalProperties:"true"`
	}
)

// route adds an operation that answers with JSON. The pattern is a method and a path below /api.
func route[In, Out any](t table, pattern, summary string, handle func(context.Context, *In) (Out, error), options ...func(*huma.Operation)) {
	register(t, pattern, summary, func(ctx context.Context, in *In) (*with[Out], error) {
		out, err := handle(ctx, in)
		return &with[Out]{out}, err
	}, options...)
}

func created(op *huma.Operation) { op.DefaultStatus = http.StatusCreated }

func register[In, Out any](t table, pattern, summary string, handle func(context.Context, *In) (*Out, error), options ...func(*huma.Operation)) {
	method, path, _ := strings.Cut(pattern, " ")
	paths := []string{"/api" + path}
	if path == processPath || slices.ContainsFunc(bareRoots, func(root string) bool { return strings.HasPrefix(path, root) }) {
		paths = append(paths, path)
	}
	for _, path := range paths {
		op := newOperation(method, path, t.tag, summary)
		op.MaxBodyBytes, op.BodyReadTimeout = -1, -1 // The gateway has read the body, within its limits.
		for _, option := range options {
			option(op)
		}
		huma.Register(t.api, *op, func(ctx context.Context, in *In) (*Out, error) {
			out, err := handle(ctx, in)
			if err != nil {
				return nil, explain(err)
			}
			return out, nil
		})
	}
}

// readJSON refuses another encoding, whose letters would silently be lost.
func readJSON(data []byte, into any) error {
	if !utf8.Valid(data) {
		return errors.New("it must be in UTF-8")
	}
	return json.Unmarshal(withoutBOM(data), into)
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

func writeJSON(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has left.
}

// mapped is never nil, which JSON would write as null.
func mapped[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}

// find gives the first item that matches, or a 404 that names what was wanted.
func find[T any](items []T, match func(T) bool, kind, id string) (item T, err error) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], nil
	}
	return item, missing("there is no %s %.80q", kind, id)
}

// orNull is null for an empty text.
func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func empty() *reefv1.Empty { return &reefv1.Empty{} }
