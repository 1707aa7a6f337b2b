//go:build !wasm

package modelapi

import (
	"cmp"
	"html"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reef/reef/proto/reefv1"
)

const (
	permanent   = reefv1.FailureKind_FAILURE_KIND_UNSPECIFIED
	auth        = reefv1.FailureKind_FAILURE_KIND_AUTH
	rateLimited = reefv1.FailureKind_FAILURE_KIND_RATE_LIMITED
	quota       = reefv1.FailureKind_FAILURE_KIND_QUOTA
	overflow    = reefv1.FailureKind_FAILURE_KIND_CONTEXT_OVERFLOW
	unsupported = reefv1.FailureKind_FAILURE_KIND_UNSUPPORTED
	interrupted = reefv1.FailureKind_FAILURE_KIND_INTERRUPTED
	notFound    = reefv1.FailureKind_FAILURE_KIND_NOT_FOUND

	maxComplaint = 64 << 10
)

// Complaint is an error as a service worded it.
type Complaint struct {
	// Status is 200 for an error inside a reply, and Code is then the status that the error names, if any.
	Status, Code int
	Words        string
	// Clues holds the words and the error's codes, in lower case.
	Clues string
	// Delay is how long the service asks its callers to wait.
	Delay time.Duration
}

// ReadComplaint reads and closes a response that is not a success.
func ReadComplaint(response *http.Response) Complaint {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaint)) // The status says enough if this breaks off.
	c := ParseComplaint(response.StatusCode, string(body))
	c.Delay = cmp.Or(headerDelay(response.Header), c.Delay)
	if location, err := response.Location(); err == nil && response.StatusCode < http.StatusBadRequest {
		c.Words = "a redirect to " + location.Scheme + "://" + location.Host + ", which was not followed"
	}
	return c
}

// ParseComplaint reads an error's body. The status is 200 for an error inside a reply.
func ParseComplaint(status int, body string) Complaint {
	c := Complaint{Status: status, Code: status, Words: Describe(body), Delay: bodyDelay(body)}
	details := errorObject(body)
	if code := details.Get("code").Int(); status == http.StatusOK && code >= 400 && code < 600 {
		c.Code = int(code)
	}
	c.Clues = strings.ToLower(strings.Join([]string{c.Words, details.Get("code").Str, details.Get("type").Str, details.Get("param").Str, details.Get("status").Str}, " "))
	return c
}

func errorObject(body string) gjson.Result {
	value, ok := ParseJSON(body)
	if !ok {
		return gjson.Result{}
	}
	if value.IsArray() { // Gemini's.
		value = value.Get("0")
	}
	if inner := value.Get("error"); inner.IsObject() {
		return inner
	}
	return value
}

// Describe finds the words for a person in an error's body.
func Describe(body string) string {
	body = strings.TrimSpace(body)
	if strings.HasPrefix(body, "<") {
		if title := regexp.MustCompile(`(?i)<title[^>]*>([^<]+)`).FindStringSubmatch(body); title != nil {
			return "a web page titled " + strconv.Quote(strings.TrimSpace(html.UnescapeString(title[1])))
		}
		return "a web page"
	}
	details := errorObject(body)
	if upstream := details.Get("metadata.raw").Str; upstream != "" { // OpenRouter's own message only says that there is one.
		return Describe(upstream)
	}
	for _, path := range []string{"message", "Message", "error", "detail", "message.detail", "errors", "base_resp.status_msg"} {
		value := details.Get(path)
		if first := value.Get("0"); value.IsArray() { // A validator's list, which names the field apart.
			return strings.TrimSpace(cmp.Or(first.Get("msg").Str, first.Get("message").Str, first.Raw) + " " + first.Get("loc").Raw)
		}
		if value.Str != "" {
			return value.Str
		}
	}
	return body
}

// Says reports whether the complaint holds one of the phrases, which are in lower case.
func (c Complaint) Says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(c.Clues, phrase) })
}

// Figure is the number of three to nine digits that follows a regular expression in the complaint, or zero.
func (c Complaint) Figure(after string) uint32 {
	match := regexp.MustCompile("(?:" + after + ")[ `]*(\\d{3,9})\\b").FindStringSubmatch(c.Clues)
	if match == nil {
		return 0
	}
	number, _ := strconv.ParseUint(match[len(match)-1], 10, 32) // Nine digits fit.
	return uint32(number)
}

// Kind trusts the words over the status: services report an empty account as 400, 403 or 429, and an overflow as 500.
func (c Complaint) Kind() reefv1.FailureKind {
	switch {
	case c.saysFlagged():
		return permanent
	case c.Code == http.StatusPaymentRequired, c.saysQuota():
		return quota
	case c.Code == http.StatusUnauthorized, c.Code == http.StatusForbidden,
		c.Says("invalid_api_key", "api key not valid", "valid api key", "incorrect api key"):
		return auth
	case c.Says("request too large"): // It is more than a whole minute's tokens, so no wait would help.
		return overflow
	case c.Code == http.StatusTooManyRequests, c.Says("rate limit", "rate_limit", "tokens per min"):
		return rateLimited
	case c.Code == http.StatusRequestEntityTooLarge, c.saysOverflow():
		return overflow
	case c.Lacks() != "":
		return unsupported
	case c.Code == http.StatusNotFound, c.Code == http.StatusMethodNotAllowed,
		c.Says("model_not_found", "model_decommissioned", "model not exist", "invalid_model", "not a valid model", "unexpected endpoint"):
		return notFound
	case c.Says("invalid_prompt", "invalid_image", "image_parse_error"): // The Responses API reports these inside a reply.
		return permanent
	case c.Status == http.StatusOK, c.Status == http.StatusRequestTimeout, c.Status >= http.StatusInternalServerError:
		return interrupted
	}
	return permanent
}

// Lacks names the capability for want of which the request was refused, if any. An image that is broken or too large is no such case.
func (c Complaint) Lacks() string {
	switch {
	case c.Says(
		"image_url is only supported by",                                                                                         // OpenAI
		"support image input", "not support images", "not support vision", "support the image content", "not support multimodal", // OpenRouter, LM Studio, Bedrock, Ollama
		"image input is not supported", "image inputs are not supported", "images are not supported", // llama.cpp, xAI
		"image input modality is not enabled", "image input is not enabled", // Gemini, Mistral
		"missing data required for image input",     // Ollama
		"not a multimodal model", "at most 0 image", // vLLM
		"unknown variant `image_url`", // DeepSeek
		"].content must be a string",  // Groq
	):
		return reefv1.CanSee
	case c.Says("in streaming mode"), c.Says("reasoning_effort"): // The model does call tools, if it is asked in another way.
		return ""
	case c.Says(
		"not support tools", "support tool use", "not support function calling", // Ollama, OpenRouter, Bedrock, DeepSeek
		"tools is not supported", "'tools' is not supported", "tools are not supported", // OpenAI
		"tool calling is not supported", "`tool calling` is not supported", "tool use is not supported", // Groq
		"function calling is not enabled", "function calling is not supported", // Gemini, Mistral
		"tools param requires --jinja", "--enable-auto-tool-choice", // llama.cpp, vLLM
	):
		return reefv1.CanCall
	}
	return ""
}

// saysFlagged is for a refusal of what was said, which no other key or later attempt would change.
func (c Complaint) saysFlagged() bool {
	return c.Says(
		"requires moderation", "was flagged", "been flagged", "moderation_blocked", // OpenRouter, OpenAI
		"content_policy", "content policy", "content_filter", "content management policy", // OpenAI, Azure
		"content filtering policy", "violates usage guidelines", // Anthropic, xAI
		"data_inspection_failed", "content exists risk", // Qwen, DeepSeek
	) && !c.Says("account has been flagged", "account was flagged", "key has been flagged", "key was flagged")
}

func (c Complaint) saysQuota() bool {
	// Gemini words its limits for a minute as OpenAI words an empty account, but adds a delay.
	return c.Delay == 0 && c.Says("exceeded your current quota") || c.Says(
		"insufficient_quota", "exceeded_current_quota", "credit balance is too low", "insufficient balance",
		"insufficient credits", "all available credits", "arrearage", "余额不足",
	)
}

func (c Complaint) saysOverflow() bool {
	return c.Says(
		"context_length_exceeded", "exceeds the context window", // OpenAI
		"maximum context length",                                    // OpenAI, vLLM, DeepSeek, Mistral, OpenRouter
		"exceed_context_size", "exceeds the available context size", // llama.cpp
		"context size has been exceeded", "context length exceeded",
		"prompt is too long", "exceed context limit", // Anthropic
		"exceeds the maximum number of tokens",                           // Gemini
		"maximum model length", "longer than the model's context length", // vLLM, SGLang
		"reduce the length of the messages",                         // Groq
		"greater than the context length", "context length of only", // LM Studio
		"exceeds the context length", "prompt too long", // Ollama
		"maximum prompt length",        // xAI
		"context window exceeds limit", // MiniMax
		"exceeded model token limit",   // Moonshot
		"range of input length",        // Qwen
		"prompt exceeds max length",    // GLM
		"input is too long", "too many tokens",
	)
}
