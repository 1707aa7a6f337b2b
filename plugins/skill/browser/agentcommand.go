package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reef/reef/plugins/skill/browser/internal/chrome"
)

// agentCommand is a request in agent-browser's words.
func agentCommand(r *request) ([]string, error) {
	words := []string{r.Selector, r.Key}
	if r.is("find", "wait") {
		words = append(words, r.value(), r.Text)
	}
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") && word != "-" }) {
		return nil, errors.New("agent-browser would take a selector, a key or words to find that start with - for an option")
	}
	if r.Button != "" && r.Button != "left" {
		return nil, errors.New("agent-browser clicks only the left button")
	}
	direction, pixels := r.scroll()
	if query := chrome.ParseSelector(r.Selector); query.By == "text" { // It has no such selector.
		if verb := map[string]string{"click": "click", "hover": "hover", "get_text": "text"}[r.Action]; verb != "" && !strings.HasPrefix(query.Value, "-") {
			return []string{"find", "text", query.Value, verb}, nil
		}
		return nil, fmt.Errorf("with agent-browser, action %s needs a reference or CSS", r.Action)
	}
	switch r.Action {
	case "open":
		if r.NewTab {
			return []string{"tab", "new", string(r.URL)}, nil
		}
		return []string{"open", string(r.URL)}, nil
	case "snapshot":
		return slices.Concat([]string{"snapshot"}, when(r.InteractiveOnly, "-i"), when(r.verbose(), "--urls"),
			when(r.Depth > 0, "-d", strconv.Itoa(r.Depth)), when(r.Selector != "", "-s", r.Selector)), nil
	case "click", "hover":
		return []string{r.Action, r.Selector}, nil
	case "fill", "select":
		return []string{r.Action, r.Selector, r.value()}, nil
	case "type":
		if r.Selector == "" {
			return []string{"keyboard", "type", r.Text}, nil
		}
		return []string{"type", r.Selector, r.Text}, nil
	case "press":
		return []string{"press", r.Key}, nil
	case "scroll":
		return append([]string{"scroll", direction, strconv.Itoa(pixels)}, when(r.Selector != "", "--selector", r.Selector)...), nil
	case "wait":
		ms := fmt.Sprint(r.wait().Milliseconds())
		if r.Selector == "" && r.Text != "" {
			return []string{"wait", "--text", r.Text, "--timeout", ms}, nil
		}
		return []string{"wait", cmp.Or(r.Selector, ms)}, nil
	case "find":
		return slices.Concat([]string{"find", r.By, r.value(), r.FindAction}, when(r.FindAction == "fill", *cmp.Or(r.FillValue, new(""))),
			when(r.By == "role" && r.Text != "", "--name", r.Text)), nil
	case "get_text":
		return []string{"get", "text", cmp.Or(r.Selector, "body")}, nil
	case "get_title", "get_url":
		return strings.Split(r.Action, "_"), nil
	case "is_visible":
		return []string{"is", "visible", r.Selector}, nil
	case "screenshot":
		return append([]string{"screenshot", agentShot}, when(r.FullPage, "--full")...), nil
	case "dialog":
		return append([]string{"dialog", r.value()}, when(r.Text != "", r.Text)...), nil
	case "tabs":
		return append([]string{"tab"}, when(r.value() != "", "t"+strings.TrimPrefix(r.value(), "t"))...), nil
	}
	return []string{r.Action}, nil
}

func when(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}
