package main

import (
	"maps"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

// These types describe what the host and other plugins serve. An end-to-end test holds them to the real answers.
type (
	gatewayHealth struct {
		Status         string `json:"status" enum:"ok"`
		Paired         bool   `json:"paired"`
		RequirePairing bool   `json:"require_pairing"`
		Runtime        health `json:"runtime"`
	}
	pairing struct {
		Paired    bool   `json:"paired"`
		Persisted bool   `json:"persisted"`
		Token     string `json:"token"`
		ID        string `json:"id"`
		Message   string `json:"message"`
	}
	webhookRequest struct {
		Lenient
		Message string `json:"message"`
		Session string `json:"session,omitempty"`
	}
	// Repeat is set if the idempotency key was used before.
	Repeat struct {
		Status     string `json:"status,omitempty" enum:"duplicate"`
		Idempotent bool   `json:"idempotent,omitempty"`
		Message    string `json:"message,omitempty"`
		Model      string `json:"model,omitempty"`
	}
	webhookAnswer struct {
		Repeat
		Response string     `json:"response"`
		Session  string     `json:"session"`
		Usage    tokenCount `json:"usage"`
	}
	webhookFailure struct {
		Repeat
		Error      string `json:"error"`
		RetryAfter int    `json:"retry_after,omitempty"`
	}
	gatewayFrame struct {
		Repeat
		Type         string      `json:"type" enum:"chunk,thinking,tool_call,tool_result,retry,notice,approval,settled,done,error"`
		Content      string      `json:"content,omitempty"`
		ID           string      `json:"id,omitempty"`
		Name         string      `json:"name,omitempty"`
		Summary      string      `json:"summary,omitempty"`
		Output       string      `json:"output,omitempty"`
		Failed       bool        `json:"failed,omitempty"`
		Question     string      `json:"question,omitempty"`
		Detail       string      `json:"detail,omitempty"`
		Reason       string      `json:"reason,omitempty"`
		Choices      []string    `json:"choices,omitempty"`
		Remembers    []string    `json:"remembers,omitempty"`
		NeedsCode    bool        `json:"needs_code,omitempty"`
		ExpiresAt    string      `json:"expires_at,omitempty" format:"date-time"`
		FullResponse string      `json:"full_response,omitempty"`
		SessionID    string      `json:"session_id,omitempty"`
		Usage        *tokenCount `json:"usage,omitempty"`
		RetryAfter   int         `json:"retry_after,omitempty"`
	}
	clientFrame struct {
		Type    string `json:"type" enum:"message,answer,stop"`
		Content string `json:"content,omitempty"`
		ID      string `json:"id,omitempty"`
		Verdict string `json:"verdict,omitempty"`
		Code    string `json:"code,omitempty"`
	}
)

type (
	completionRequest struct {
		Lenient
		Messages []struct {
			Lenient
			Role    string `json:"role"`
			Content any    `json:"content,omitempty" doc:"A text, or a list of text parts"`
		} `json:"messages"`
		User          string `json:"user,omitempty"`
		Stream        bool   `json:"stream,omitempty"`
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage,omitempty"`
		} `json:"stream_options,omitzero"`
	}
	completion struct {
		ID      string `json:"id"`
		Object  string `json:"object" enum:"chat.completion,chat.completion.chunk"`
		Created int64  `json:"created"`
		Model   string `json:"model"`
		Choices []struct {
			Index        int             `json:"index"`
			Message      *completionText `json:"message,omitempty"`
			Delta        *completionText `json:"delta,omitempty"`
			FinishReason *string         `json:"finish_reason"`
			Logprobs     any             `json:"logprobs"`
		} `json:"choices"`
		Usage *completionUsage `json:"usage,omitempty"`
	}
	completionText struct {
		Role    string  `json:"role,omitempty"`
		Content string  `json:"content,omitempty"`
		Refusal *string `json:"refusal" required:"false"`
	}
	completionUsage struct {
		_          struct{}       `nullable:"true"`
		Prompt     int            `json:"prompt_tokens"`
		Completion int            `json:"completion_tokens"`
		Total      int            `json:"total_tokens"`
		Details    map[string]int `json:"prompt_tokens_details"`
	}
	completionModel struct {
		ID      string `json:"id"`
		Object  string `json:"object" enum:"model"`
		Created int64  `json:"created"`
		OwnedBy string `json:"owned_by"`
	}
	completionModels struct {
		Object string            `json:"object" enum:"list"`
		Data   []completionModel `json:"data"`
	}
	completionFailure struct {
		Error struct {
			Message string  `json:"message"`
			Type    string  `json:"type"`
			Param   *string `json:"param"`
			Code    *string `json:"code"`
		} `json:"error"`
		RetryAfter int `json:"retry_after,omitempty"`
	}
)

func (d describer) describeGateway() {
	own := func(method, path, summary string, parameters ...*huma.Param) *huma.Operation {
		op := newOperation(method, path, "Gateway", summary)
		op.Parameters = append(op.Parameters, parameters...)
		return op
	}
	open := func(op *huma.Operation) *huma.Operation {
		op.Security = append([]map[string][]string{{}}, d.Security...)
		return op
	}
	code := header("X-Pairing-Code", "From `host gateway get-paircode`")
	code.Required = true

	d.add(own(http.MethodGet, documentPath, "Give this document"), nil, jsonOf(&huma.Schema{Type: huma.TypeObject}))
	d.add(open(own(http.MethodGet, "/health", "Give the state of each part of the daemon")), nil, jsonOf(schemaOf[gatewayHealth](d)))
	d.add(open(own(http.MethodPost, "/pair", "Trade a code for a token", code)), nil, jsonOf(schemaOf[pairing](d)))
	d.add(open(own(http.MethodGet, "/metrics", "Give metrics, while observability.backend is prometheus")), nil, content{"text/plain": {}})

	webhook := own(http.MethodPost, "/webhook", "Run a turn that survives a crash",
		header("X-Idempotency-Key", "A repeat gets the first answer, and runs nothing"),
		header("X-Webhook-Secret", "Needed if channels_config.webhook.secret is set"))
	webhook.Responses["default"] = errorOf(schemaOf[webhookFailure](d))
	d.add(webhook, schemaOf[webhookRequest](d), either(jsonOf(schemaOf[webhookAnswer](d)), streamOf(schemaOf[gatewayFrame](d))))

	socket := own(http.MethodGet, "/ws/chat", "Chat over a WebSocket", &huma.Param{Name: "session_id", In: "query", Schema: schemaOf[string](d)})
	socket.Responses["101"] = &huma.Response{
		Description: "The client sends ClientFrame, and the gateway GatewayFrame",
		Extensions:  map[string]any{"x-sends": schemaOf[gatewayFrame](d), "x-receives": schemaOf[clientFrame](d)},
	}
	d.add(socket, nil, nil)
	d.describeCompletions()
}

func (d describer) describeCompletions() {
	openAI := func(method, path, summary string) *huma.Operation {
		op := newOperation(method, path, "OpenAI", summary)
		op.Responses["default"] = errorOf(schemaOf[completionFailure](d))
		return op
	}
	d.add(openAI(http.MethodGet, "/v1/models", "List the one model"), nil, jsonOf(schemaOf[completionModels](d)))
	d.add(openAI(http.MethodGet, "/v1/models/reef", "Describe the one model"), nil, jsonOf(schemaOf[completionModel](d)))

	complete := openAI(http.MethodPost, "/v1/chat/completions", "Run a turn as a chat completion")
	complete.Parameters = append(complete.Parameters, header("X-Session-Id", "A conversation to continue, in place of the client's history"))
	chunks := streamOf(schemaOf[completion](d), schemaOf[completionFailure](d), &huma.Schema{Enum: []any{"[DONE]"}})
	d.add(complete, schemaOf[completionRequest](d), either(jsonOf(schemaOf[completion](d)), chunks))
}

func either(plain, stream content) content {
	maps.Copy(plain, stream)
	return plain
}
