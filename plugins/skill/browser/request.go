package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/sdk"
)

const maxWait = time.Minute

// request is one call of the browser tool.
type request struct {
	Action   string  `json:"action" enum:"open,snapshot,click,fill,type,select,press,hover,scroll,wait,find,get_text,get_title,get_url,is_visible,screenshot,dialog,back,tabs,close,mouse_move,mouse_click,mouse_drag,key_type,key_press,screen_capture,desktop" jsonschema:"The last seven need the computer_use backend."`
	URL      sdk.URL `json:"url,omitempty"`
	NewTab   bool    `json:"new_tab,omitempty"`
	Selector string  `json:"selector,omitempty" jsonschema:"@e1 from a snapshot, CSS, or text=Words"`
	Value    *string `json:"value,omitempty" jsonschema:"What to fill, select or find; accept or dismiss for dialog; a number to switch tabs"`
	Text     string  `json:"text,omitempty" jsonschema:"What to type, wait for or answer a dialog; the name for find by role"`
	Key      string  `json:"key,omitempty" jsonschema:"Such as Enter or Control+a"`
	Button   string  `json:"button,omitempty" enum:"left,right,middle"`

	Direction string `json:"direction,omitempty" enum:"up,down,left,right"`
	Pixels    int    `json:"pixels,omitempty" min:"0"`
	MS        int    `json:"ms,omitempty" min:"0" jsonschema:"How long to wait"`

	InteractiveOnly bool  `json:"interactive_only,omitempty"`
	Compact         *bool `json:"compact,omitempty" jsonschema:"False adds links' addresses"`
	Depth           int   `json:"depth,omitempty" min:"0"`
	Offset          int   `json:"offset,omitempty" min:"0" jsonschema:"Continues a long result"`

	FullPage bool     `json:"full_page,omitempty"`
	Path     sdk.Path `json:"path,omitzero" jsonschema:"Saves the screenshot"`

	By         string  `json:"by,omitempty" enum:"role,text,label,placeholder,testid"`
	FindAction string  `json:"find_action,omitempty" enum:"click,fill,text,hover,check"`
	FillValue  *string `json:"fill_value,omitempty"`

	X     *int `json:"x,omitempty"`
	Y     *int `json:"y,omitempty"`
	FromX *int `json:"from_x,omitempty"`
	FromY *int `json:"from_y,omitempty"`
	ToX   *int `json:"to_x,omitempty"`
	ToY   *int `json:"to_y,omitempty"`

	DesktopAction string `json:"desktop_action,omitempty" jsonschema:"For desktop: open, scroll or another action that looks"`

	// reads says that the policy has taken it for a call that only reads.
	reads bool
}

// looks are the actions that only look, and findLooks those values of find_action.
func looks() []string {
	return strings.Fields("open snapshot hover scroll wait get_text get_title get_url is_visible screenshot back tabs close")
}
func findLooks() []string { return []string{"text", "hover"} }

func (r *request) is(actions ...string) bool { return slices.Contains(actions, r.Action) }

// check names what the action lacks. It takes value and text for each other where only one is needed.
func (r *request) check() error {
	finds := slices.Contains(findLooks(), r.FindAction)
	if finds && !r.is("find") && !r.is(looks()...) {
		return errors.New("find_action is for action find; leave it out")
	}
	if r.reads = finds || r.is(looks()...); r.is("desktop") && slices.Contains(looks(), r.DesktopAction) {
		r.Action = r.DesktopAction
	}
	if r.is("fill", "select") && r.Text != "" && r.value() == "" {
		r.Value = &r.Text
	} else if r.is("type", "key_type") {
		r.Text = cmp.Or(r.Text, r.value())
	}
	for _, need := range []struct {
		unmet bool
		what  string
	}{
		{r.is("desktop"), "a desktop_action among " + strings.Join(looks(), ", ")},
		{r.is("open") && r.URL == "", "url"},
		{r.is("click", "fill", "select", "hover", "is_visible") && strings.TrimSpace(r.Selector) == "", "selector"},
		{r.is("fill", "select") && r.Value == nil, "value"},
		{r.is("type", "key_type") && r.Text == "", "text"},
		{r.is("press", "key_press") && r.Key == "", "key"},
		{r.is("dialog") && r.value() != "accept" && r.value() != "dismiss", "the value accept or dismiss"},
		{r.is("find") && (r.By == "" || strings.TrimSpace(r.value()) == "" || r.FindAction == ""), "by, value and find_action"},
		{r.is("find") && r.FindAction == "fill" && r.FillValue == nil, "fill_value"},
		{r.is("wait") && r.MS > int(maxWait.Milliseconds()), fmt.Sprint("an ms of at most ", maxWait.Milliseconds())},
	} {
		if need.unmet {
			return fmt.Errorf("action %s needs %s", r.Action, need.what)
		}
	}
	return nil
}

func (r *request) value() string {
	if r.Value == nil {
		return ""
	}
	return *r.Value
}

func (r *request) verbose() bool { return r.Compact != nil && !*r.Compact }

// scroll is which way to go, and how far.
func (r *request) scroll() (direction string, pixels int) {
	return cmp.Or(r.Direction, "down"), cmp.Or(r.Pixels, 600)
}

// wait is how long to pause or, if something is awaited, the most.
func (r *request) wait() time.Duration {
	usual := 1000
	if r.Selector != "" || r.Text != "" {
		usual = 10_000
	}
	return time.Duration(cmp.Or(r.MS, usual)) * time.Millisecond
}
