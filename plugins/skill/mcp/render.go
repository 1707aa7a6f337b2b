package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// render turns a result into text for the model. Content that isn't text is only described.
func (s *server) render(result *mcp.CallToolResult) (string, error) {
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, describe(content))
	}
	if len(parts) == 0 && result.StructuredContent != nil { // Beside content it is a copy, perhaps of an image.
		encoded, _ := json.Marshal(result.StructuredContent) // It came from JSON.
		parts = append(parts, string(encoded))
	}
	text := strings.Join(parts, "\n")
	if result.IsError {
		return "", errors.New(cmp.Or(text, "the tool failed, and didn't say why") + s.hint(text))
	}
	return text, nil
}

func describe(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return fmt.Sprintf("[image: %s, %d bytes, not shown]", c.MIMEType, len(c.Data))
	case *mcp.AudioContent:
		return fmt.Sprintf("[audio: %s, %d bytes, not shown]", c.MIMEType, len(c.Data))
	case *mcp.ResourceLink:
		return strings.TrimSpace(fmt.Sprintf("[link to %s: %.500s] %s", c.Name, c.URI, c.Description))
	case *mcp.EmbeddedResource:
		if r := c.Resource; r != nil && len(r.Blob) > 0 {
			return fmt.Sprintf("[resource %.500s: %s, %d bytes, not shown]", r.URI, r.MIMEType, len(r.Blob))
		} else if r != nil {
			return fmt.Sprintf("[resource %.500s]\n%s", r.URI, r.Text)
		}
	}
	return "[content of another kind, not shown]"
}

// hint names the key to set, after a failure that the sandbox may have caused.
func (s *server) hint(failure string) string {
	mentions := func(signs ...string) bool {
		return s.local() && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(strings.ToLower(failure), sign) })
	}
	switch {
	case !s.Network && mentions("fetch failed", "eai_again", "getaddrinfo", "econnrefused", "name resolution", "unreachable", "dial tcp"):
		return fmt.Sprintf("\nMCP server %q has no network; the owner can set `network = true` for it.%s", s.Name, s.whereKeys())
	case mentions("eacces", "erofs", "enoent", "permission denied", "read-only file system", "no such file"):
		return fmt.Sprintf("\nMCP server %q can use only the folders in its `read` and `write` lists, which the owner can add to.%s", s.Name, s.whereKeys())
	}
	return ""
}
