package e2e

import (
	"bufio"
	"bytes"
	"io"
	"mime"
	"net/http"
	"strings"
	"testing"

	"github.com/pb33f/libopenapi"
	validator "github.com/pb33f/libopenapi-validator"
	"github.com/pb33f/libopenapi-validator/config"
	liberrors "github.com/pb33f/libopenapi-validator/errors"
	"github.com/pb33f/libopenapi-validator/paths"
	"github.com/pb33f/libopenapi-validator/schema_validation"
	"github.com/pb33f/libopenapi/datamodel/high/base"
	v3 "github.com/pb33f/libopenapi/datamodel/high/v3"
	"github.com/tidwall/gjson"
)

// restClient holds each request and its answer to the daemon's own OpenAPI document.
type restClient struct {
	*testing.T
	daemon    *daemon
	token     string
	document  *v3.Document
	validator validator.Validator
	// called has "METHOD /path/{id}" for each operation that was used.
	called map[string]bool
}

func newRestClient(d *daemon) restClient {
	c := restClient{T: d.TB.(*testing.T), daemon: d, token: d.gatewayToken(), called: map[string]bool{}}
	_, text := c.exchange(c.request("GET /api/openapi.json", "")) //nolint:bodyclose // exchange has.
	document, err := libopenapi.NewDocument(text)
	d.must(err)
	model, err := document.BuildV3Model()
	d.must(err)
	checker, problems := validator.NewValidator(document)
	if len(problems) > 0 {
		d.Fatal(problems)
	}
	c.document, c.validator = &model.Model, checker
	c.holds("the document")(checker.ValidateDocument())
	return c
}

func (c restClient) holds(what string) func(bool, []*liberrors.ValidationError) {
	return func(valid bool, problems []*liberrors.ValidationError) {
		c.Helper()
		if !valid {
			c.Errorf("%s isn't as OpenAPI says: %.2000v", what, problems)
		}
	}
}

// request takes a line such as "GET /api/envs", and headers as names and values in turn.
func (c restClient) request(line, body string, headers ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(c.Context(), method, c.daemon.URL+target, strings.NewReader(body))
	if err != nil {
		c.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return req
}

func (c restClient) open(req *http.Request) *http.Response {
	c.Helper()
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		c.Fatal(err)
	}
	return resp
}

func (c restClient) exchange(req *http.Request) (*http.Response, []byte) {
	c.Helper()
	resp := c.open(req)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		c.Fatal(err)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body
}

// ok expects a valid request to succeed. A stream is given as the array of its events.
func (c restClient) ok(line, body string, headers ...string) gjson.Result {
	c.Helper()
	c.holds("the request " + line)(c.validator.ValidateHttpRequestSync(c.request(line, body, headers...)))
	status, answer := c.call(line, body, headers...)
	if status/100 != 2 {
		c.Fatalf("%s: %d %s", line, status, answer.Raw)
	}
	return answer
}

// refused expects a status, and an error that says something.
func (c restClient) refused(want int, says, line, body string, headers ...string) {
	c.Helper()
	if status, answer := c.call(line, body, headers...); status != want || !strings.Contains(answer.Get("error").String(), says) {
		c.Errorf("%s: got %d %s, want %d and %q", line, status, answer.Raw, want, says)
	}
}

func (c restClient) call(line, body string, headers ...string) (int, gjson.Result) {
	c.Helper()
	req := c.request(line, body, headers...)
	resp, answer := c.exchange(req) //nolint:bodyclose // exchange has.
	op := c.operation(req)
	if op == nil {
		return resp.StatusCode, gjson.ParseBytes(answer)
	}
	c.holds("the answer to " + line)(c.validator.ValidateHttpResponse(req, resp))
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind == "text/event-stream" {
		answer = eventArray(bytes.NewReader(answer))
		c.fits("the stream of "+line, op.Responses.Codes.GetOrZero("200").Content.GetOrZero(kind).Schema, answer)
	}
	return resp.StatusCode, gjson.ParseBytes(answer)
}

func (c restClient) fits(what string, schema *base.SchemaProxy, value []byte) {
	c.Helper()
	c.holds(what)(schema_validation.NewSchemaValidator().ValidateSchemaBytes(schema.Schema(), value))
}

// operation notes that one was called. It is nil for a request that the document doesn't describe.
func (c restClient) operation(req *http.Request) *v3.Operation {
	item, problems, path := paths.FindPath(req, c.document, config.NewValidationOptions())
	if len(problems) > 0 {
		return nil
	}
	c.called[req.Method+" "+path] = true
	return item.GetOperations().GetOrZero(strings.ToLower(req.Method))
}

// has expects values in an answer, given as gjson paths and their JSON in turn.
func (c restClient) has(answer gjson.Result, pairs ...string) {
	c.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := strings.TrimSpace(answer.Get(pairs[i]).Raw); got != pairs[i+1] {
			c.Errorf("%s is %s, want %s, in %.1500s", pairs[i], got, pairs[i+1], answer.Raw)
		}
	}
}

func eventArray(stream io.Reader) []byte {
	var events []string
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			events = append(events, strings.Replace(data, "[DONE]", `"[DONE]"`, 1))
		}
	}
	return []byte("[" + strings.Join(events, ",") + "]")
}
