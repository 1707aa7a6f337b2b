package conformance

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
)

type suite struct {
	Platform
	terms  manifest.ChannelTerms
	schema map[string]manifest.Setting
	host   *host
	// words counts those that were made up, and answered lists those that must have had one answer.
	words    int
	answered []string
}

func (s *suite) shown() string { return strings.Join(s.Shown(s.Owner), "\n") }

func (s *suite) newWord() string {
	s.words++
	return fmt.Sprintf("word%dx", s.words)
}

func (s *suite) sees(t *testing.T, text string) {
	t.Helper()
	testkit.Await(t, "the owner to be shown "+text, func() bool { return strings.Contains(s.shown(), text) })
}

func (s *suite) awaitAnswer(t *testing.T, word string) {
	t.Helper()
	s.sees(t, answerTo(word))
	s.answered = append(s.answered, word)
}

// ask also shows that what was sent before it has been dealt with.
func (s *suite) ask(t *testing.T) {
	t.Helper()
	word := s.newWord()
	s.Say(s.Owner, word)
	s.awaitAnswer(t, word)
}

func (s *suite) roundTrip(t *testing.T) {
	const awkward = `é 你好 😀 1 < 2 & "3"`
	word := s.newWord()
	s.Say(s.Owner, word+" "+awkward)
	s.awaitAnswer(t, word)
	s.sees(t, scripts)
	if asked := s.host.asked(word); len(asked) != 1 || !strings.Contains(asked[0], awkward) {
		t.Errorf("the model was asked %q, want %q once", asked, awkward)
	}
}

func (s *suite) doctor(t *testing.T) {
	if out, err := s.host.run(t, "channel", "doctor"); err != nil || !strings.Contains(out, "accepts the settings") {
		t.Errorf("%v\n%s", err, out)
	}
	s.ask(t)
}

func (s *suite) refusedSender(t *testing.T) {
	if s.Stdin != nil {
		t.Skip("the console has one sender")
	}
	word := s.newWord()
	s.Say(s.Stranger, word)
	s.host.logs(t, `Refused a message.*host channel allow \S+ '?`+regexp.QuoteMeta(s.Stranger))
	s.ask(t)
	if asked, shown := s.host.asked(word), s.Shown(s.Stranger); len(asked)+len(shown) > 0 {
		t.Errorf("the model was asked %q, and the stranger shown %q", asked, shown)
	}
}

func (s *suite) allowedSender(t *testing.T) {
	if s.AllowKey == "" {
		t.Skip("the host's own tests have allowed_users")
	}
	s.host.skipLog()
	s.host.configure(t, s.Settings, s.Stranger)
	s.host.logs(t, "Config loaded")
	word := s.newWord()
	s.Say(s.Stranger, word)
	testkit.Await(t, "the stranger's answer", func() bool { return strings.Contains(strings.Join(s.Shown(s.Stranger), "\n"), answerTo(word)) })
}

func (s *suite) duplicate(t *testing.T) {
	if s.Repeat == nil {
		t.Skip("the platform never repeats a message")
	}
	s.ask(t)
	s.Repeat()
	s.ask(t)
	s.answeredOnce(t)
}

func (s *suite) unknownType(t *testing.T) {
	before := len(s.host.model.Requests())
	s.host.skipLog()
	s.SayUnknown(s.Owner)
	s.host.logs(t, `(?i)skipped`)
	if s.ask(t); len(s.host.model.Requests()) != before+1 {
		t.Error("it reached the model")
	}
}

func (s *suite) longReply(t *testing.T) {
	var lines []string
	for size := 0; size < max(s.terms.MaxLength*3/2, 1000); size += len([]rune(lines[len(lines)-1])) {
		lines = append(lines, fmt.Sprintf("line%dx 潮汐 rises and falls, and rises again", len(lines)))
	}
	s.host.script(says("Here:\n\n```\n" + strings.Join(lines, "\n") + "\n```\n\nThat is all"))
	s.Say(s.Owner, "say a lot")
	s.sees(t, "That is all")
	if got := regexp.MustCompile(`line\d+x .* again`).FindAllString(s.shown(), -1); !slices.Equal(got, lines) {
		t.Errorf("%d lines arrived, want the %d that were written, whole and in order", len(got), len(lines))
	}
}

func (s *suite) approval(t *testing.T) {
	s.host.script(calls("file_write", `{"path":"note.txt","content":"hi"}`), says("It is written"))
	s.Say(s.Owner, "write a note")
	s.sees(t, "Why:")
	note := filepath.Join(s.host.workspace(), "note.txt")
	if _, err := os.Stat(note); err == nil {
		t.Fatal("it was written unasked")
	}
	if s.terms.Buttons {
		testkit.Await(t, "the button", func() bool { return s.Press(s.Owner, "Allow") })
	} else {
		s.sees(t, s.terms.Command("deny "))
		s.Say(s.Owner, regexp.MustCompile(regexp.QuoteMeta(s.terms.Command("approve"))+` \w+ once`).FindString(s.shown()))
	}
	s.sees(t, "It is written")
	if _, err := os.Stat(note); err != nil {
		t.Error(err)
	}
}

func (s *suite) files(t *testing.T) {
	if !s.terms.Files {
		t.Skip("the platform has no files")
	}
	var picture bytes.Buffer
	testkit.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	testkit.Must(t, os.WriteFile(filepath.Join(s.host.workspace(), "out.png"), picture.Bytes(), 0o600))
	s.host.script(calls("send_file_to_user", `{"file_path":"out.png"}`), says("It is sent"))
	s.SayImage(s.Owner, "in.png", picture.Bytes())
	s.sees(t, "It is sent")
	isPicture := func(data []byte) bool { return bytes.Equal(data, picture.Bytes()) }
	testkit.Await(t, "the bot's file", func() bool { return slices.ContainsFunc(s.Files(s.Owner), isPicture) })
	if !slices.ContainsFunc(s.host.attachments(t), isPicture) {
		t.Error("the owner's file wasn't saved")
	}
}

func (s *suite) reconnect(t *testing.T) {
	if s.Stdin != nil {
		t.Skip("the console has no connection")
	}
	if s.Drop(); s.CatchesUp {
		s.ask(t)
		return
	}
	var words []string // Those that are said while the bot is away are lost.
	testkit.Await(t, "an answer", func() bool {
		words = append(words, s.newWord())
		s.Say(s.Owner, words[len(words)-1])
		time.Sleep(time.Second)
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s.shown(), answerTo(word)) })
	})
	s.ask(t)
}

func (s *suite) restart(t *testing.T) {
	s.host.settles(t) // A kill between a send and its record may repeat the send.
	held := s.newWord()
	release := s.host.hold(held)
	s.Say(s.Owner, held)
	testkit.Await(t, "the model to be asked", func() bool { return len(s.host.asked(held)) > 0 })
	s.host.holds(t, `[1-9]\d* unanswered`) // A turn begins while its message is being stored, and not every platform offers one again.
	s.host.kill()
	release()
	var missed []string
	if s.CatchesUp {
		missed = []string{s.newWord(), s.newWord()}
	}
	for _, word := range missed {
		s.Say(s.Owner, word)
	}
	s.host.start(t)
	for _, word := range append(missed, held) {
		s.awaitAnswer(t, word)
	}
	if shown := s.shown(); len(missed) > 0 && strings.Index(shown, answerTo(missed[0])) > strings.Index(shown, answerTo(missed[1])) {
		t.Error("the missed messages were answered out of order")
	}
	s.ask(t)
}

func (s *suite) answeredOnce(t *testing.T) {
	s.host.settles(t)
	shown := s.shown()
	for _, word := range s.answered {
		if n := strings.Count(shown, answerTo(word)); n != 1 {
			t.Errorf("%s was answered %d times", word, n)
		}
	}
}

func (s *suite) keptSecrets(t *testing.T) {
	for key, setting := range s.schema {
		if secret, _ := s.Settings[key].(string); setting.Secret && len(secret) >= 12 && strings.Contains(s.host.log(), secret) {
			t.Errorf("it has %s", key)
		}
	}
}

func (s *suite) wrongCredential(t *testing.T) {
	if s.Wrong == nil {
		t.Skip("the platform has no credentials")
	}
	s.host.kill()
	settings := maps.Clone(s.Settings)
	maps.Copy(settings, s.Wrong)
	s.host.configure(t, settings)
	out, err := s.host.run(t, "channel", "doctor")
	for key, value := range s.Wrong {
		if err == nil || !strings.Contains(out, key) || strings.Contains(out, fmt.Sprint(value)) {
			t.Errorf("want a failure that names %s and hides its value; got %v\n%s", key, err, out)
		}
	}
}
