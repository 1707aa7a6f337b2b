package email

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/internal/mailkit"
)

// letter is a mail as it lies in the mailbox.
type letter struct {
	// trace is what the servers put on top.
	trace  string
	fields fields
	body   string
}

// fields leaves out one that is empty.
type fields map[string]string

const (
	received = "Received: from out.example.com (out.example.com [192.0.2.1])\n\tby mx.bot.example (Postfix) with ESMTPS id 1\n"
	handOver = "Received: from mx.bot.example\n\tby mx.bot.example with LMTP\n\tid 2\n"
)

func results(text string) string { return "Authentication-Results: " + text + "\n" }

// from is an honest mail, which the server has judged.
func from(sender, body string, changes fields) letter {
	l := letter{
		trace: handOver + results(fmt.Sprintf("mx.bot.example;\n\tdkim=pass (2048-bit key; unprotected) header.d=%s header.i=@%[1]s header.b=\"ab/c+d\";\n\tdkim-atps=neutral", mailkit.DomainOf(sender))) + received,
		fields: fields{
			"From": "Ann Lee <" + sender + ">", "To": agent, "Date": time.Now().Format(time.RFC1123Z),
			"Message-ID": "<" + rand.Text() + "@example.com>", "Content-Type": "text/plain; charset=utf-8",
		},
		body: body,
	}
	maps.Copy(l.fields, changes)
	return l
}

func (l letter) under(trace string) letter {
	l.trace = trace
	return l
}

func (l letter) String() string {
	var text strings.Builder
	text.WriteString(l.trace)
	for _, key := range slices.Sorted(maps.Keys(l.fields)) {
		if l.fields[key] != "" {
			fmt.Fprintf(&text, "%s: %s\n", key, l.fields[key])
		}
	}
	return strings.ReplaceAll(text.String()+"\n"+l.body+"\n", "\n", "\r\n")
}
