package mattermost

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/internal/failtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/chatapi"
)

func TestRepeatsAndEdits(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil)
	out := &reefv1.Outbound{IdempotencyKey: "key", Address: &reefv1.Address{User: ann}, Text: "@all hi"}
	first, err := c.Deliver(t.Context(), out)
	testkit.Must(t, err)
	again, err := c.Deliver(t.Context(), out)
	testkit.Must(t, err)
	testkit.Equal(t, again.GetId(), first.GetId())
	testkit.Equal(t, fmt.Sprint(sent[string](s, annChat, "message")), "[@\u200ball hi]")

	out.Replaces, out.Text, out.Plain = first.GetId(), "*@here*", true
	_, err = c.Deliver(t.Context(), out)
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprint(sent[string](s, annChat, "message")), "[\\*@\u200bhere\\*]")

	out.Replaces = ""
	out.IdempotencyKey = "another"
	_, err = s.start(object{"live_links": true}).Deliver(t.Context(), out)
	testkit.Must(t, err)
	testkit.Equal(t, fmt.Sprint(sent[object](s, annChat, "props")), "[map[unsafe_links:true] map[]]")
}

func TestThreads(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil)
	root := s.post(general, ann, "hi", nil)
	for _, thread := range []string{root, "deleted"} {
		_, err := c.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{Chat: general, Thread: thread}, Attachments: []*reefv1.Attachment{{Data: []byte("x")}}})
		testkit.Must(t, err)
	}
	testkit.Equal(t, fmt.Sprint(sent[string](s, general, "root_id"), sent[[]any](s, general, "file_ids")), "["+root+" ] [[file0] [file1]]")

	_, err := c.ShowTyping(t.Context(), &reefv1.Address{Chat: general, Thread: root})
	testkit.Must(t, err)
	defer s.lock()()
	testkit.Equal(t, fmt.Sprint(s.typing), "[map[channel_id:O-general parent_id:"+root+"]]")
}

func TestFailuresHaveTheirKinds(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	c := s.start(nil)
	out := &reefv1.Outbound{Address: &reefv1.Address{User: ann}, Attachments: []*reefv1.Attachment{{Name: "a.txt", Data: []byte("x")}}}
	for _, tc := range []struct {
		route       string
		status      int
		body, words string
		kind        reefv1.FailureKind
	}{
		{"POST /posts", 401, `{"id":"x","message":"Invalid ` + token + `"}`, "bot_token", chatapi.Auth},
		{"POST /posts", 403, `{"id":"x","message":"No permission"}`, "No permission", chatapi.Refused},
		{"POST /posts", 500, `{"id":"api.post.deduplicate_create_post.pending"}`, "pending", chatapi.Interrupted},
		{"POST /posts", 404, `404 page not found`, "404", chatapi.Unreachable},
		{"POST /posts", 408, ``, "408", chatapi.Unreachable},
		{"POST /posts", 403, `<html>`, "firewall", chatapi.Refused},
		{"POST /posts", 503, `<html>`, "503", chatapi.Unreachable},
		{"POST /channels/direct", 502, ``, "502", chatapi.Unreachable},
		{"POST /files", 500, ``, "500", chatapi.Unreachable},
		{"POST /files", 413, `<html>`, "413", chatapi.Refused},
		{"POST /files", 501, `{"id":"x","message":"Attachments are disabled"}`, "disabled", chatapi.Refused},
	} {
		s.fail(tc.route, tc.status, tc.body)
		_, err := c.Deliver(t.Context(), out)
		failtest.Is(t, err, tc.kind, tc.words)
	}
	s.fail("POST /posts", http.StatusForbidden, "")
	s.fail("GET /users/me", http.StatusForbidden, "")
	_, err := c.Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{Chat: general}, Text: "hi"})
	failtest.Is(t, err, chatapi.Unreachable, "403")
	for want, header := range map[time.Duration][]string{
		2 * time.Second: {"Retry-After", "2", "X-RateLimit-Reset", "11"},
		7 * time.Second: {"X-RateLimit-Reset", "7"},
		0:               {"X-RateLimit-Reset", "1700000000"},
	} {
		s.fail("POST /posts", http.StatusTooManyRequests, "limit exceeded", header...)
		_, err := c.Deliver(t.Context(), out)
		failtest.Is(t, err, chatapi.RateLimited, "pause")
		failure, _ := reefv1.AsFailure(err)
		testkit.Equal(t, failure.RetryAfter(), want)
	}
	testkit.Equal(t, len(sent[string](s, annChat, "id")), 0)
}

func TestAFullPartHasRoomToBeDefused(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("x", Plugin().Terms.MaxLength-100) + strings.Repeat(" @all", 20)
	_, err := newServer(t).start(nil).Deliver(t.Context(), &reefv1.Outbound{Address: &reefv1.Address{Chat: general}, Text: text})
	testkit.Must(t, err)
}
