package chrome

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

// world names the JavaScript world of script, which a page can neither see nor change, and the objects that an action holds.
const world = "reef"

//go:embed script.js
var script string

type frame struct {
	*session
	id cdp.FrameID
}

// frames lists the main frame, and then those others that may be read.
func (p Page) frames(ctx context.Context) ([]frame, error) {
	frames, _ := p.judgeFrames(ctx)
	return frames, context.Cause(ctx)
}

// judgeFrames also says why a site's frame that is loaded may not be read, if there is one.
func (p Page) judgeFrames(ctx context.Context) (frames []frame, refusal error) {
	frames = []frame{{p.root, cdp.FrameID(p.id)}}
	var walk func(*session, *page.FrameTree)
	walk = func(s *session, tree *page.FrameTree) {
		if f := tree.Frame; f.ID != cdp.FrameID(p.id) {
			if f.UnreachableURL != "" {
				return
			} else if err := p.admit(f.URL); err != nil {
				if strings.HasPrefix(strings.TrimPrefix(f.URL, "blob:"), "http") {
					refusal = err
				}
				return
			}
			frames = append(frames, frame{s, f.ID})
		}
		for _, child := range tree.ChildFrames {
			walk(s, child)
		}
	}
	for _, s := range slices.SortedFunc(slices.Values(p.allSessions()), func(a, b *session) int { return cmp.Compare(a.id, b.id) }) {
		if got, err := call(ctx, s, page.GetFrameTree, cdp.Empty{}); err == nil { // A frame may go at any time.
			walk(s, got.FrameTree)
		}
	}
	return frames, refusal
}

func (f frame) context(ctx context.Context) (runtime.ExecutionContextID, error) {
	made, err := call(ctx, f.session, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: f.id, WorldName: world})
	return made.ExecutionContextID, err
}

// run calls a function of script. A result of type *[runtime.RemoteObjectID] takes an object itself, and any other its value.
func (f frame) run(ctx context.Context, function string, result any, args ...any) error {
	id, err := f.context(ctx)
	if err != nil {
		return err
	}
	return f.invoke(ctx, runtime.CallFunctionOnParams{ExecutionContextID: id}, function, result, args)
}

func (f frame) invoke(ctx context.Context, params runtime.CallFunctionOnParams, function string, result any, args []any) error {
	object, byReference := result.(*runtime.RemoteObjectID)
	params.FunctionDeclaration = fmt.Sprintf("function (...args) {\n%s\nreturn %s(this instanceof Node ? element(this) : null, ...args) }", script, function)
	params.ReturnByValue, params.AwaitPromise, params.ObjectGroup = new(!byReference), new(true), world
	for _, arg := range args {
		value, _ := jsonv2.Marshal(arg, jsonv2.AllowInvalidUTF8(true)) // They are strings and numbers.
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: value})
	}
	got, err := call(ctx, f.session, runtime.CallFunctionOn, params)
	switch {
	case err != nil:
		return err
	case got.ExceptionDetails != nil:
		message, _, _ := strings.Cut(cmp.Or(got.ExceptionDetails.Exception, got.Result).Description, "\n")
		return errors.New(strings.TrimPrefix(message, "Error: "))
	case byReference:
		*object = got.Result.ObjectID
	case result != nil:
		return decode(got.Result.Value, result)
	}
	return nil
}
