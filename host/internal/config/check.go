package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/schema"
)

// addIt ends the message about a required key.
const addIt = "; add it"

const workbenchTable = "workbench"

// reference matches ${NAME}, and $${NAME}, which stands for those very characters.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}`) })

// checker walks values beside their schema. It collects problems, and returns the values as they are meant.
type checker struct {
	root    *schema.Schema
	vault   *Vault
	secrets *redact.Secrets
	// report receives each problem with the key that has it.
	report func(k key, severity Severity, message string)
}

func (c *checker) fail(k key, format string, args ...any) any {
	c.report(k, Fatal, k.String()+" "+fmt.Sprintf(format, args...))
	return nil
}

// value returns nil for a value that can't be used.
func (c *checker) value(k key, s *schema.Schema, value any, secret bool) any {
	secret = secret || s.WriteOnly
	switch v := value.(type) {
	case map[string]any:
		if s.Type == "object" {
			return c.table(k, s, v, secret)
		}
	case []any:
		if s.Items != nil {
			if value = c.list(k, s.Items, v, secret); value == nil || holdsEntries(s) { // Each entry has been checked, in better words.
				return value
			}
		}
	case string:
		if value = c.text(k, s, v, secret); value == nil {
			return nil
		}
	}
	if s.Type == "object" {
		return c.fail(k, "must be a table: write [%s] and its keys below", k)
	}
	if err := schema.Check(s, value); err != nil {
		if text, quoted := value.(string); quoted && s.Type != "array" && schema.Check(s, schema.Parse(s, text)) == nil {
			return c.fail(k, "%v, without the quotes", err)
		}
		return c.fail(k, "%v", err)
	}
	return value
}

func (c *checker) table(at key, s *schema.Schema, table map[string]any, secret bool) map[string]any {
	clean := make(map[string]any, len(table))
	for name, value := range table {
		property := propertyOf(s, name)
		if property == nil {
			severity, message := judgeUnknown(c.root, at.child(name), value)
			c.report(at.child(name), severity, message)
		} else if value = c.value(at.child(name), property, value, secret); value != nil {
			clean[name] = value
		}
	}
	for _, name := range s.Required {
		if _, ok := table[name]; !ok {
			c.report(at, Fatal, fmt.Sprintf("[%s] lacks %s%s", at, name, addIt))
		}
	}
	return clean
}

func (c *checker) list(k key, item *schema.Schema, items []any, secret bool) any {
	clean := make([]any, len(items))
	for i, value := range items {
		if id, ok := value.(int64); ok && item.Type == "string" { // People write a sender's id either way.
			value = strconv.FormatInt(id, 10)
		}
		if clean[i] = c.value(k, item, value, secret); clean[i] == nil {
			return nil
		}
	}
	return clean
}

func (c *checker) text(k key, s *schema.Schema, written string, secret bool) any {
	text, missing := expand(written)
	if missing != "" {
		severity := Fatal
		if secret && k[0] == workbenchTable { // The workbench hides that variable from its children, which may run Reef.
			severity = Dormant
		}
		c.report(k, severity, fmt.Sprintf("%s reads the variable %s, which is not set; export it, or write the value itself", k, missing))
		return nil
	}
	if !secret {
		if text != written {
			return schema.Parse(s, text)
		}
		return text
	}
	text, err := c.vault.Open(text)
	if err != nil {
		return c.fail(k, "can't be decrypted (%v); restore %s, or run `host secrets set %s`", err, c.vault.keyFile(), k)
	}
	table := k[max(0, len(k)-2)]
	ordinary := (table == "envs" || table == "env") && isOrdinary(k.last(), text)
	if !ordinary && (!strings.HasSuffix(table, "headers") || carriesCredential(k.last())) {
		c.secrets.Add(text)
		c.secrets.Add(strings.TrimPrefix(text, "Bearer "))
	}
	return text
}

// isOrdinary spares a variable such as NODE_ENV=production. Masking it would garble every text with that word in it.
func isOrdinary(variable, value string) bool {
	switch {
	case namesCredential(variable):
		return false
	case variable == "LANG" || variable == "LANGUAGE" || strings.HasPrefix(variable, "LC_"):
		return true
	case len(value) <= 16 && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "":
		return true
	}
	_, notZone := time.LoadLocation(value)
	return notZone == nil
}

// carriesCredential spares headers such as Content-Type, whose values also occur in ordinary text.
func carriesCredential(header string) bool {
	header = strings.ToLower(header)
	return !strings.HasPrefix(header, "content-") && !strings.HasPrefix(header, "accept") &&
		!strings.HasSuffix(header, "referer") && !strings.HasSuffix(header, "title") && !strings.HasSuffix(header, "version") &&
		!strings.HasSuffix(header, "timezone") && header != "user-agent"
}

func namesCredential(variable string) bool {
	return slices.ContainsFunc([]string{"TOKEN", "KEY", "SECRET", "PASSW", "_PASS", "PWD", "CREDENTIAL", "AUTH"}, func(word string) bool {
		return strings.Contains(strings.ToUpper(variable), word)
	})
}

func expand(text string) (expanded, missing string) {
	if !strings.Contains(text, "${") {
		return text, ""
	}
	expanded = reference().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := match[2 : len(match)-1]
		value, ok := os.LookupEnv(name)
		if !ok {
			missing = name
		}
		return value
	})
	return expanded, missing
}
