package config

import (
	"fmt"
	"strings"
)

// Severity says what a problem in the config does to a run.
type Severity int

// The severities, from the least.
const (
	// Dormant is the table of a plugin that isn't in use, such as one that was removed, or a secret that only the workbench lacks.
	Dormant Severity = iota
	// Unsupported is a key of another product's file that Reef doesn't act on.
	Unsupported
	// Warning is a key that Reef doesn't know, and ignores.
	Warning
	// Fatal stops the config from loading.
	Fatal
)

// Problem is one thing that is wrong with the config.
type Problem struct {
	Severity Severity
	Key      string
	// Where is "file:line", or the variable or flag that gave the value.
	Where   string
	Message string
	line    int
	// barred says that no edit may bring it about, though a file that has it loads.
	barred bool
}

func (p Problem) String() string { return p.Where + ": " + p.Message }

// Invalid is the error for a config with fatal problems. It lists the lesser ones too.
type Invalid []Problem

func (problems Invalid) Error() string {
	var fatal []string
	for _, p := range problems {
		if p.Severity == Fatal {
			fatal = append(fatal, p.String())
		}
	}
	if len(fatal) > 1 {
		return fmt.Sprintf("%s (and %d more: run `host config validate`)", fatal[0], len(fatal)-1)
	}
	return strings.Join(fatal, "")
}

// report records a problem where the key's value came from.
func (c *Config) report(k key, severity Severity, message string) {
	for i := range k {
		if source := c.overrides[k[:i+1].String()]; source != "" {
			c.Problems = append(c.Problems, Problem{Severity: severity, Key: k.String(), Where: source, Message: message})
			return
		}
	}
	c.reportInFile(k, severity, message)
}

func (c *Config) reportInFile(k key, severity Severity, message string) {
	problem := Problem{Severity: severity, Key: k.String(), Where: c.File(), Message: message, line: c.file.lineOf(c.table().child(k...))}
	if problem.line > 0 {
		problem.Where = fmt.Sprintf("%s:%d", problem.Where, problem.line)
	}
	c.Problems = append(c.Problems, problem)
}
