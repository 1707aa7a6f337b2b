package mail

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/plugins/internal/mailkit/mailtest"
	"github.com/reef/reef/sdk"
)

// bench runs the tools in this process, so that their memory is counted. Each call logs in anew.
type bench struct {
	*fixture
	*skill
	call *sdk.Call
}

type forgetful struct{ sdk.Store }

func (forgetful) Get(context.Context, string) ([]byte, bool, error) { return nil, false, nil }
func (forgetful) Set(context.Context, string, []byte) error         { return nil }
func (forgetful) Delete(context.Context, string) error              { return nil }

func newBench(b *testing.B) bench {
	f := &fixture{TB: b, Provider: mailtest.NewProvider(b), root: b.TempDir()}
	s := &skill{settings: settings{Username: mailtest.Address, Password: mailtest.Password, SaveSent: true}}
	s.IMAPHost, s.IMAPSecurity, s.SMTPHost, s.SMTPSecurity = f.Address("imap"), "none", f.Address("smtp"), "none"
	f.must(s.start(b.Context(), sdk.Env{}))
	return bench{f, s, &sdk.Call{MaxOutput: 32 << 10, Env: sdk.Env{Store: forgetful{}}}}
}

func (x bench) newestID() string {
	list, err := x.list(x.Context(), x.call, listArguments{})
	x.must(err)
	return column(list, 0)[0]
}

func measure[A any](b *testing.B, x bench, name string, tool sdk.ToolFunc[A], args func() A) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := tool(b.Context(), x.call, args()); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func always[A any](args A) func() A { return func() A { return args } }

func BenchmarkMailbox(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			x := newBench(b)
			for i := range count {
				x.Append(inbox, crlf(note(fmt.Sprint("tide ", i))+strings.Repeat("The water rises, and falls again.\n", 60)), nil)
			}
			id := x.newestID()
			measure(b, x, "folders", x.list, always(listArguments{Folders: true}))
			measure(b, x, "list", x.list, always(listArguments{}))
			measure(b, x, "subject", x.list, always(listArguments{Subject: "tide 42"}))
			measure(b, x, "query", x.list, always(listArguments{Query: `"about tide 42"`}))
			measure(b, x, "read", x.read, always(readArguments{ID: id}))
			measure(b, x, "flag", x.skill.update, always(updateArguments{IDs: []string{id}, Action: "flag"}))
		})
	}
}

func BenchmarkMessage(b *testing.B) {
	for _, size := range []int{160 << 10, 16 << 20} {
		b.Run(fmt.Sprint(size>>10, "KB"), func(b *testing.B) {
			x, data, saved := newBench(b), strings.Repeat("tide", size/4), 0
			x.must(os.WriteFile(filepath.Join(x.root, "a.bin"), []byte(data), 0o600))
			x.Append(inbox, crlf(withFile("see", "a.bin", "application/pdf", data)), nil)
			id, letter := x.newestID(), letterArguments{To: ann, Text: "see", Attachment: sdk.PathOf(x.path("a.bin"))}
			measure(b, x, "read", x.read, always(readArguments{ID: id}))
			measure(b, x, "save", x.save, func() saveArguments {
				saved++
				return saveArguments{id, 1, sdk.PathOf(x.path(fmt.Sprint(saved)))}
			})
			measure(b, x, "draft", x.draft, always(letter))
			measure(b, x, "send", x.send, always(letter))
		})
	}
}
