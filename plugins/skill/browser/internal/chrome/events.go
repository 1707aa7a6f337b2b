package chrome

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// event has those fields of all events that matter here.
type event struct {
	SessionID  target.SessionID `json:"sessionId"`
	TargetInfo target.Info      `json:"targetInfo"`
	FrameID    cdp.FrameID      `json:"frameId"`
	Frame      struct {
		ID cdp.FrameID `json:"id"`
	} `json:"frame"`
	RequestID string `json:"requestId"`
	Type      string `json:"type"`
	Message   string `json:"message"`
	Filename  string `json:"suggestedFilename"`
	Response  struct {
		Status int `json:"status"`
	} `json:"response"`
}

func (b *Browser) handle(message *incoming) {
	var e event
	if decode(message.Params, &e) != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch from := b.sessions[message.Session]; {
	case message.Method == "Target.attachedToTarget":
		b.attach(from, &e)
	case message.Method == "Target.detachedFromTarget":
		b.detach(b.sessions[e.SessionID])
	case from != nil:
		from.tab.follow(message.Method, &e)
		from.tab.notice(from, message.Method, &e)
	}
}

// attach takes in a new tab or, if it has a parent, a frame.
func (b *Browser) attach(parent *session, e *event) {
	s := &session{conn: b.root.conn, id: e.SessionID, detached: make(chan struct{})}
	b.sessions[s.id] = s
	if parent != nil {
		s.tab = parent.tab
	} else {
		s.tab = newTab(b, s, e.TargetInfo.TargetID)
		if opener := b.tabs[e.TargetInfo.OpenerID]; opener != nil && opener.window != nil {
			opener.window.adopt(s.tab)
		}
		b.tabs[s.tab.id] = s.tab
	}
	s.tab.sessions[cdp.FrameID(e.TargetInfo.TargetID)] = s
	go func() { // A tab that waits for its debugger answers nothing until it is let go.
		tell(s, page.Enable, page.EnableParams{})
		tell(s, network.Enable, network.EnableParams{})
		tell(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
		tell(s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		tell(s, target.SetAutoAttach, target.SetAutoAttachParams{AutoAttach: true, Flatten: new(true), Filter: target.Filter{{Type: "iframe"}}})
		// To navigate a tab before it has answered this can crash it.
		ctx, cancel := context.WithTimeout(context.Background(), documentTime)
		defer cancel()
		_ = do(ctx, s, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		if parent == nil {
			close(s.tab.ready)
		}
	}()
}

func (b *Browser) detach(s *session) {
	if s == nil {
		return
	}
	t := s.tab
	close(s.detached)
	delete(b.sessions, s.id)
	maps.DeleteFunc(t.sessions, func(_ cdp.FrameID, other *session) bool { return other == s })
	if s != t.root {
		return
	}
	for _, frame := range t.sessions {
		b.detach(frame)
	}
	if delete(b.tabs, t.id); t.window != nil {
		t.window.drop(t)
	}
}

// follow keeps track of what the tab is loading.
func (t *tab) follow(method string, e *event) {
	main := e.FrameID == cdp.FrameID(t.id)
	switch method {
	case "Page.frameRequestedNavigation": // It may come to nothing.
	case "Page.frameStartedLoading":
		t.loading = t.loading || main
	case "Page.frameStoppedLoading":
		t.loading = t.loading && !main
	case "Page.frameNavigated":
		t.refs.forget(e.Frame.ID, e.Frame.ID == cdp.FrameID(t.id))
	case "Network.requestWillBeSent":
		if !slices.Contains([]string{"Document", "XHR", "Fetch", "Script"}, e.Type) {
			return
		}
		t.pending[e.RequestID] = main && e.Type == "Document"
	case "Network.responseReceived":
		if e.Type != "Document" {
			return
		}
		delete(t.pending, e.RequestID) // The rest may go to a process that isn't watched yet.
		if main && e.Response.Status >= 400 {
			t.window.note("The server answered %d.", e.Response.Status)
		}
	case "Network.loadingFinished", "Network.loadingFailed":
		if _, counted := t.pending[e.RequestID]; !counted {
			return
		}
		delete(t.pending, e.RequestID)
	default:
		return
	}
	t.stirred = time.Now()
}

// notice handles what a person would have been shown.
func (t *tab) notice(from *session, method string, e *event) {
	switch method {
	case "Page.javascriptDialogOpening":
		if e.Type == "confirm" || e.Type == "prompt" {
			t.dialog = &dialog{from, fmt.Errorf("%w: %s %.500q; answer it with action dialog, and value accept or dismiss", ErrDialog, e.Type, e.Message)}
			t.interrupt(t.dialog.question)
			return
		}
		if e.Type == "alert" {
			t.window.note("The page showed an alert: %.300q.", e.Message)
		}
		go tell(from, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
	case "Page.javascriptDialogClosed":
		t.dialog = nil
	case "Page.downloadWillBegin":
		t.window.note("The download of %.100q was refused: the browser saves no files.", e.Filename)
	case "Page.fileChooserOpened":
		t.window.note("The page asked for a file, and the browser can't upload any.")
	case "Inspector.targetCrashed":
		if from == t.root {
			t.window.note("Tab %d crashed.", t.number)
			go t.close()
		}
	}
}
