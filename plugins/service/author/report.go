package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/proto/system"
)

const (
	// frame starts the lines that the testing package writes for a program to read.
	frame = "\x16"
	// A check's failure is shown with this many of its last lines, each of up to this many bytes.
	maxLines, maxLine = 20, 1000
)

// supervise runs the suite in a child, and prints its results. The child and the plugin end with it.
func (s *suite) supervise(ctx context.Context, out io.Writer, patience time.Duration) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	input, err := json.Marshal(s)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "reef")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	running, cancel := context.WithCancel(ctx)
	defer cancel()
	results := newReport(out)
	deadline := time.AfterFunc(patience, cancel)
	defer deadline.Stop()

	cmd := exec.CommandContext(running, self, "-test.v=test2json")
	cmd.Dir, cmd.Stdin, cmd.Stderr = s.Dir, bytes.NewReader(input), os.Stderr
	cmd.Env = []string{envSuite + "=1", "TMPDIR=" + scratch, "TMP=" + scratch}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	release, err := system.StartGroup(cmd)
	if err != nil {
		return err
	}
	defer release()
	results.read(output, func() { deadline.Reset(patience) })
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case running.Err() != nil:
		results.settle("FAIL", results.running)
		return fmt.Errorf("the plugin gave no answer in %s; --timeout allows longer", patience)
	default:
		return results.conclude(err)
	}
}

// report turns the testing package's output into one line for each check, with the reasons for any failure.
type report struct {
	out      io.Writer
	position *regexp.Regexp
	running  string
	lines    []string
	counts   map[string]int
}

func newReport(out io.Writer) *report {
	return &report{out: out, position: regexp.MustCompile(`^\w+\.go:\d+: `), running: "starts", counts: map[string]int{}}
}

func (r *report) read(output io.Reader, progress func()) {
	for lines := bufio.NewReaderSize(output, maxLine); ; {
		start, more, err := lines.ReadLine()
		if err != nil {
			return
		}
		line := string(start)
		for more {
			_, more, _ = lines.ReadLine()
		}
		if r.take(line) {
			progress()
		}
	}
}

// take reports whether the line ended a check.
func (r *report) take(line string) bool {
	event, framed := strings.CutPrefix(line, frame)
	if !framed {
		if line = r.position.ReplaceAllString(strings.TrimSpace(line), ""); !slices.Contains(r.lines, line) {
			r.lines = append(r.lines[max(0, len(r.lines)+1-maxLines):], line)
		}
		return false
	}
	words := strings.Fields(event) // Such as "--- PASS: suite/lives_on (0.00s)".
	if len(words) < 3 || strings.Count(words[2], "/") > 1 {
		return false
	}
	_, check, isCheck := strings.Cut(strings.ReplaceAll(words[2], "_", " "), "/")
	switch verdict := strings.TrimSuffix(words[1], ":"); {
	case verdict == "RUN" && isCheck:
		r.running = check
	case words[0] == "---" && isCheck:
		r.settle(verdict, check)
		return true
	case verdict == "FAIL" && r.counts["FAIL"] == 0:
		r.settle(verdict, "starts")
	}
	return false
}

func (r *report) settle(verdict, check string) {
	r.counts[verdict]++
	fmt.Fprintf(r.out, "  %s  %s\n", verdict, visible(check))
	if verdict != "PASS" {
		for _, line := range r.lines {
			fmt.Fprintf(r.out, "          %s\n", visible(line))
		}
	}
	r.lines = nil
}

func (r *report) conclude(exit error) error {
	passed, failed := r.counts["PASS"], r.counts["FAIL"]
	switch {
	case failed > 0:
		return fmt.Errorf("%d of %d checks failed", failed, passed+failed)
	case exit != nil || passed == 0:
		return errors.Join(errors.New("the suite broke off"), exit)
	}
	fmt.Fprintf(r.out, "%d checks passed, %d skipped.\n", passed, r.counts["SKIP"])
	return nil
}
