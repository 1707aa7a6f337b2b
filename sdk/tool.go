package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// The policy judges a tool's argument by its type: one of these, or [Path].
type (
	// Command is a line for the shell.
	Command string
	// URL is an address that the tool will fetch.
	URL string
	// Network asks for network access for the tool's commands.
	Network bool
)

// ToolInfo describes a tool. Its fields mean what those of [manifest.Tool] do.
type ToolInfo struct {
	Name        string
	Description string
	Effect      manifest.Effect
	Everyday    bool
	Repeatable  bool
	Outside     bool
	Private     bool
	AlwaysAsks  bool
	ReadsWhen   map[string][]string
	Saves       string
}

// Call is what a tool knows of the call that it is serving.
type Call struct {
	// Env is the plugin's, except that a skill's Store is the caller's own. Pass the tool's context to its methods.
	Env
	// MaxOutput is how many bytes of output reach the model whole.
	MaxOutput int
	// Timezone is the user's IANA zone, or "" for the machine's own.
	Timezone string
	// Conversation and Caller are opaque names. What is kept for one must not reach another.
	Conversation, Caller string
	// Owner says that the caller is the owner, whose accounts and keys the settings hold.
	Owner bool

	images []*reefv1.Image
}

// Show adds a picture to the call's result, in a format that [reefv1.Image] lists.
func (c *Call) Show(mediaType string, data []byte) {
	c.images = append(c.images, &reefv1.Image{MediaType: mediaType, Data: data})
}

// ToolFunc does a tool's work. Its result, or else its error, is what the model reads.
// A is a struct, whose schema is derived as [schema.For] describes.
type ToolFunc[A any] func(ctx context.Context, call *Call, args A) (string, error)

// Tool is made by [NewTool].
type Tool struct {
	info         ToolInfo
	args         reflect.Type
	run, preview ToolFunc[string]
}

// NewTool makes a tool of a function.
func NewTool[A any](info ToolInfo, run ToolFunc[A]) Tool {
	return Tool{info: info, args: reflect.TypeFor[A](), run: run.decoding()}
}

// NewPreviewedTool makes a tool that can also show its owner what a call would change, such as a diff.
func NewPreviewedTool[A any](info ToolInfo, run, preview ToolFunc[A]) Tool {
	tool := NewTool(info, run)
	tool.preview = preview.decoding()
	return tool
}

func (f ToolFunc[A]) decoding() ToolFunc[string] {
	return func(ctx context.Context, call *Call, encoded string) (string, error) {
		var args A
		if err := json.Unmarshal([]byte(encoded), &args); err != nil {
			return "", fmt.Errorf("bad arguments: %w", err)
		}
		return f(ctx, call, args)
	}
}

// Toolbox holds tools that are known only at run time.
type Toolbox interface {
	List(context.Context) (*reefv1.DynamicTools, error)
	// Call runs a listed tool with its arguments as a JSON object.
	Call(ctx context.Context, call *Call, tool, arguments string) (string, error)
}

type toolsServer struct {
	unimplementedTools //nolint:unused // gRPC needs its methods.
	base               *server
}

func (s *toolsServer) Call(ctx context.Context, req *reefv1.CallRequest) (*reefv1.CallResponse, error) {
	return s.respond(ctx, req, s.find(req.GetTool()).run), nil
}

func (s *toolsServer) Preview(ctx context.Context, req *reefv1.CallRequest) (*reefv1.CallResponse, error) {
	return s.respond(ctx, req, s.find(req.GetTool()).preview), nil
}

func (s *toolsServer) List(ctx context.Context, _ *reefv1.Empty) (*reefv1.DynamicTools, error) {
	if box := s.base.plugin.Toolbox; box != nil {
		return box.List(ctx)
	}
	return &reefv1.DynamicTools{}, nil
}

func (s *toolsServer) find(name string) Tool {
	for _, tool := range s.base.plugin.Tools {
		if tool.info.Name == name {
			return tool
		}
	}
	if box := s.base.plugin.Toolbox; box != nil {
		return Tool{run: func(ctx context.Context, call *Call, arguments string) (string, error) {
			return box.Call(ctx, call, name, arguments)
		}}
	}
	return Tool{}
}

func (s *toolsServer) respond(ctx context.Context, req *reefv1.CallRequest, f ToolFunc[string]) *reefv1.CallResponse {
	if f == nil {
		return &reefv1.CallResponse{Failed: true, Output: fmt.Sprintf("plugin %s can't do that for a tool named %q", s.base.plugin.Name, req.GetTool())}
	}
	call := &Call{Env: s.base.envFor(req.GetCaller()), MaxOutput: int(req.GetMaxOutput()), Timezone: req.GetTimezone(), Conversation: req.GetConversation(), Caller: req.GetCaller(), Owner: req.GetOwner()}
	output, err := f(withHandle(ctx, req.GetHandle()), call, req.GetArguments())
	if err != nil {
		output = ErrorText(err)
	}
	return &reefv1.CallResponse{Output: strings.ToValidUTF8(output, "\uFFFD"), Failed: err != nil, Images: call.images}
}
