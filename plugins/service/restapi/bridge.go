package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const bridgePath = "/api/control/"

var (
	// withheld are the methods that install or import from a folder of this machine, or need its terminal.
	withheld = []protoreflect.Name{
		"InspectPlugin", "InstallPlugin", "InstallSkill", "CallTool", "ManageService", "EnrollOtp", "IssueOtp", "PairGateway", "AdmitClient",
		"GetOwnSettings", "OpenTunnel", "ImportSession",
	}
	// readingVerbs start the names of the methods that change nothing.
	readingVerbs = []string{"Get", "List", "Read", "Search", "Follow", "Diagnose", "Validate", "Check", "Audit", "Verify", "ResolveModel"}
)

func controlMethods() protoreflect.MethodDescriptors {
	return reefv1.File_reef_v1_control_proto.Services().ByName("Control").Methods()
}

func bridged() (offered []protoreflect.MethodDescriptor) {
	methods := controlMethods()
	for i := range methods.Len() {
		if method := methods.Get(i); !slices.Contains(withheld, method.Name()) {
			offered = append(offered, method)
		}
	}
	return offered
}

func bridgedNames() (names []string) {
	for _, method := range bridged() {
		names = append(names, string(method.Name()))
	}
	return names
}

func verbOf(method protoreflect.MethodDescriptor) string {
	if slices.ContainsFunc(readingVerbs, func(verb string) bool { return strings.HasPrefix(string(method.Name()), verb) }) {
		return http.MethodGet
	}
	return http.MethodPost
}

// bridge offers each method of Control as JSON over HTTP.
type bridge struct{ control sdk.ControlClient }

func (b bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := protoreflect.Name(strings.TrimPrefix(r.URL.Path, bridgePath))
	method := controlMethods().ByName(name)
	switch {
	case method == nil:
		refuse(w, status.Errorf(codes.NotFound, "Control has no method %q: /api/openapi.json lists them", name))
	case slices.Contains(withheld, name):
		refuse(w, status.Errorf(codes.PermissionDenied, "%s isn't offered over HTTP: use the host command on Reef's machine", name))
	case r.Method != verbOf(method):
		w.Header().Set("Allow", verbOf(method))
		writeJSON(w, http.StatusMethodNotAllowed, failureOf(status.Errorf(codes.Unimplemented, "%s takes %s", name, verbOf(method))))
	default:
		b.serve(w, r, method)
	}
}

func (b bridge) serve(w http.ResponseWriter, r *http.Request, method protoreflect.MethodDescriptor) {
	result, err := b.call(r, method)
	if err != nil {
		refuse(w, err)
		return
	}
	if stream, ok := result.(grpc.ClientStream); ok {
		relay(r.Context(), w, stream, method.Output())
		return
	}
	writeJSON(w, http.StatusOK, wire{result.(proto.Message)})
}

// call gives the method's answer, or its stream.
func (b bridge) call(r *http.Request, method protoreflect.MethodDescriptor) (any, error) {
	function := reflect.ValueOf(b.control).MethodByName(string(method.Name()))
	request := reflect.New(function.Type().In(1).Elem())
	if err := decode(r, request.Interface().(proto.Message)); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "the request isn't a valid %s: %v", method.Input().Name(), err)
	}
	if send, ok := request.Interface().(*reefv1.SendRequest); ok && len(send.GetServers()) > 0 { // Where pairing is off, anyone may chat.
		return nil, status.Error(codes.PermissionDenied, "servers can't be named over HTTP: add them to [[mcp.servers]]")
	}
	results := function.Call([]reflect.Value{reflect.ValueOf(r.Context()), request})
	err, _ := results[1].Interface().(error)
	return results[0].Interface(), err
}

func decode(r *http.Request, request proto.Message) error {
	text, err := requestText(r)
	if err != nil || len(text) == 0 {
		return err
	}
	return protojson.Unmarshal(withoutBOM(text), request)
}

func requestText(r *http.Request) ([]byte, error) {
	if r.Method != http.MethodGet {
		return io.ReadAll(r.Body)
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	return []byte(query.Get("q")), err
}

// streamEnd tells a stream that has ended from one that was cut.
type streamEnd struct {
	End bool `json:"end"`
}

func relay(ctx context.Context, w http.ResponseWriter, stream grpc.ClientStream, of protoreflect.MessageDescriptor) {
	events := openEvents(ctx, w)
	defer events.close()
	for {
		message := dynamicpb.NewMessage(of)
		switch err := stream.RecvMsg(message); {
		case errors.Is(err, io.EOF):
			events.send(streamEnd{true})
			return
		case err != nil:
			events.send(failureOf(err))
			return
		}
		events.send(wire{message})
	}
}

// wire is a message in the bridge's form of JSON.
type wire struct{ proto.Message }

func (m wire) MarshalJSON() ([]byte, error) {
	return protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(m.Message)
}
