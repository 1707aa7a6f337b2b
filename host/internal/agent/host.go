package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

var errOnlyReads = errors.New("this call was declared to only read")

// Host serves what tools ask of the host during their calls.
type Host struct {
	reefv1.UnimplementedHostServer
	// running maps the handle of each tool call in progress to its *runningCall.
	running sync.Map
	// Agent is the one under the newest config, for requests that belong to no call.
	Agent atomic.Pointer[Agent]
	// configured maps the key of a dynamic plugin's settings, or of a board, to its *registry.Plugin under them.
	configured sync.Map
	offers     offers
}

// serve runs f for the call that a request's handle names, with that call's rights and lifetime.
func serve[T any](ctx context.Context, h *Host, f func(*runningCall) (*T, error)) (*T, error) {
	errOver := errors.New("the request belongs to no running tool call")
	found, ok := h.running.Load(reefv1.Metadata(ctx, reefv1.CallKey))
	if !ok {
		return nil, errOver
	}
	call := found.(*runningCall)
	call.serving.Lock()
	defer call.serving.Unlock()
	if call.ctx.Err() != nil {
		return nil, errOver
	}
	return f(call)
}

func serveMemory[T any](ctx context.Context, h *Host, changes bool, f func(*runningCall, reefv1.MemoryClient) (*T, error)) (*T, error) {
	return serve(ctx, h, func(call *runningCall) (*T, error) {
		if changes && call.step.effect == manifest.Reads {
			return nil, errOnlyReads
		}
		memory, err := call.Memories.For(call.Caller)
		if err != nil {
			return nil, err
		}
		return f(call, memory)
	})
}

// Spawn runs a command.
func (h *Host) Spawn(ctx context.Context, req *reefv1.SpawnRequest) (*reefv1.SpawnResponse, error) {
	return serve(ctx, h, func(call *runningCall) (*reefv1.SpawnResponse, error) { return call.spawn(req) })
}

// StoreMemory stores in the caller's scope.
func (h *Host) StoreMemory(ctx context.Context, req *reefv1.StoreRequest) (*reefv1.Empty, error) {
	return serveMemory(ctx, h, true, func(call *runningCall, memory reefv1.MemoryClient) (*reefv1.Empty, error) {
		if req.GetEntry() == nil {
			return nil, errors.New("there is no entry to store")
		}
		req.Scope, req.Entry.Conversation, req.Entry.Content = call.MemoryScope(), call.Conversation, call.Secrets.String(req.GetEntry().GetContent())
		req.Entry.UpdatedAt = 0 // A tool can't backdate.
		if err := call.clearPromptChange(memory, req.GetEntry().GetKey(), req.GetEntry()); err != nil {
			return nil, err
		}
		return memory.Store(call.ctx, req)
	})
}

// RecallMemory searches the caller's scope.
func (h *Host) RecallMemory(ctx context.Context, req *reefv1.RecallRequest) (*reefv1.EntryList, error) {
	return serveMemory(ctx, h, false, func(call *runningCall, memory reefv1.MemoryClient) (*reefv1.EntryList, error) {
		req.Scope, req.Query = call.MemoryScope(), call.Secrets.String(req.GetQuery())
		return memory.Recall(call.ctx, req)
	})
}

// ForgetMemory deletes from the caller's scope.
func (h *Host) ForgetMemory(ctx context.Context, req *reefv1.ForgetRequest) (*reefv1.ForgetResponse, error) {
	return serveMemory(ctx, h, true, func(call *runningCall, memory reefv1.MemoryClient) (*reefv1.ForgetResponse, error) {
		req.Scope = call.MemoryScope()
		if err := call.clearPromptChange(memory, req.GetKey(), nil); err != nil {
			return nil, err
		}
		return memory.Forget(call.ctx, req)
	})
}

// ListTools names the tools that the caller may use.
func (h *Host) ListTools(ctx context.Context, _ *reefv1.Empty) (*reefv1.ToolList, error) {
	return serve(ctx, h, func(call *runningCall) (*reefv1.ToolList, error) {
		defer call.pause()()
		call.gatherTools(call.ctx, func(l *listing) bool {
			return (len(l.Problems) > 0 || call.Plugins.Running(l.plugin)) && l.affordable()
		})
		list, loaded := &reefv1.ToolList{}, call.history.loadedTools()
		for _, tool := range call.usableTools() {
			list.Tools = append(list.Tools, &reefv1.ToolSummary{
				Name: tool.Name, Description: tool.Description, Loaded: tool.Everyday || slices.Contains(loaded, tool.Name),
			})
		}
		for _, tool := range call.withBoardTools(call.Catalog.Tools()) {
			if fix := call.Config.SwitchFor(tool.Plugin); fix != "" && call.Gate.Rules.Offers(call.Who, tool.Tool) {
				list.Tools = append(list.Tools, &reefv1.ToolSummary{Name: tool.Name, Description: tool.Description, Switch: fix})
			}
		}
		return list, nil
	})
}

// LoadTools offers tools for the rest of the conversation.
func (h *Host) LoadTools(ctx context.Context, req *reefv1.LoadToolsRequest) (*reefv1.Empty, error) {
	return serve(ctx, h, func(call *runningCall) (*reefv1.Empty, error) {
		for _, tool := range call.usableTools() {
			if !tool.Everyday && slices.Contains(req.GetNames(), tool.Name) {
				call.history.loadTool(tool.Name)
			}
		}
		return &reefv1.Empty{}, nil
	})
}
