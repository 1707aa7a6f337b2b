package email

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/plugins/internal/mailkit"
)

// marks are what mail programs, and people, put around the words of a mail.
type marks struct {
	divider, rule, from, sent, field, signature, date, forwardSubject, command, answer, closing *regexp.Regexp
}

var patterns = sync.OnceValue(func() marks {
	return marks{
		divider: regexp.MustCompile(`(?i)^(-{2,} ?(.*(message|nachricht|mensaje|messaggio|mensagem|bericht|сообщение|邮件|郵件|メッセージ)|forwarded|original).{0,40}-{2,}` +
			`|(begin forwarded message|anfang der weitergeleiteten nachricht|début du message (réexpédié|transféré)|inicio del mensaje reenviado) ?:)$`),
		from:           regexp.MustCompile(`(?i)^(from|von|de|da|van|från|fra|od|от|发件人|寄件者|差出人|보낸 사람) ?[:：]`),
		sent:           regexp.MustCompile(`(?i)^(sent|date|datum|gesendet|envoyé|enviad[oa]( el| em)?|fecha|inviato|data|verzonden|skickat|sendt|отправлено|дата|发送时间|日期|送信日時|보낸 날짜) ?[:：]`),
		rule:           regexp.MustCompile(`^(__|---|\* \* \*)`),
		field:          regexp.MustCompile(`^\pL[\pL\pM .-]{0,24}(: |： ?)\S`),
		signature:      regexp.MustCompile(`(?i)^(--|sent (from|with) (my |outlook|mail for|yahoo|\[?proton).{0,40}|get \[?outlook for .*|von meinem \S+ gesendet|envoyé de mon \S+|enviado desde mi \S+|发自我的.{0,20})$`),
		date:           regexp.MustCompile(`\d:\d\d|\b20\d\d\b`),
		forwardSubject: regexp.MustCompile(`(?i)^(fwd?|wg|tr|rv|enc|vl|vb|pd|ilt|İlt|doorst|전달|转发|轉寄|転送) ?[:：]`),
		command:        regexp.MustCompile(`^/[a-zA-Z]+([\s\x{a0}]|$)`),
		answer:         regexp.MustCompile(`(?i)^/(approve|deny|bind)( |$)`),
		closing:        regexp.MustCompile(`(?i)^((many )?thanks|thank you|cheers|best|sincerely|(best |kind |warm )?regards|best wishes)[,.!]?$`),
	}
})

// separate parts the sender's own words from the signature, and from what the mail quotes or forwards, such as all that is below.
func separate(text, below string) (own, others string) {
	lines := strings.Split(text, "\n")
	var mine, run, theirs []string // run is the sender's lines since the last quotation.
	fenced := false
	for i, line := range lines {
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		if !fenced && (beginsMail(lines[i:]) || patterns().signature.MatchString(bare(line))) {
			theirs = append(theirs, lines[i:]...)
			break
		}
		if fenced || !strings.HasPrefix(line, ">") {
			run = append(run, line)
			continue
		}
		run = withoutBlankEnd(run)
		start := attribution(run)
		mine = append(mine, textOf(run[:start]))
		theirs, run = append(append(theirs, run[start:]...), line), nil
	}
	return mailkit.Joined(append(mine, textOf(withoutBlankEnd(run)))...), mailkit.Joined(textOf(theirs), below)
}

func textOf(lines []string) string { return strings.TrimSpace(strings.Join(lines, "\n")) }

// bare is a line without the emphasis that came from HTML. A rule has nothing else.
func bare(line string) string {
	return mailkit.OneLine(strings.Trim(strings.ReplaceAll(line, "*", ""), "_ \ufeff"))
}

func withoutBlankEnd(lines []string) []string {
	for len(lines) > 0 && bare(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// attribution is where the last lines say, in any language, "On DATE, NAME wrote:". If they don't, it is their end.
func attribution(lines []string) int {
	const longest = 3 // It may have been wrapped.
	end := len(lines)
	if end == 0 {
		return end
	}
	last := bare(lines[end-1])
	if !strings.HasSuffix(last, ":") && !strings.HasSuffix(last, "：") {
		return end
	}
	for i := end - 1; i >= max(0, end-longest) && bare(lines[i]) != ""; i-- {
		if patterns().date.MatchString(lines[i]) {
			return i
		}
	}
	if strings.HasSuffix(last, " wrote:") || strings.HasSuffix(last, " writes:") || strings.Contains(last, "@") {
		return end - 1
	}
	return end
}

// bareAnswer cuts a signature that has no mark from a command, a yes or a no, which the host knows only when they stand alone.
// A yes that goes on in any other way may have a condition, and is left for the model.
func bareAnswer(text, senderName string) (answer, rest string) {
	p := patterns()
	first, rest, _ := strings.Cut(text, "\n")
	first, rest = strings.Trim(bare(first), "`"), strings.TrimSpace(rest)
	next, _, _ := strings.Cut(rest, "\n")
	next = strings.TrimLeft(bare(next), "-–— ")
	firstName, _, _ := strings.Cut(senderName, " ")
	signed := rest == "" || p.closing.MatchString(next) || senderName != "" && (strings.EqualFold(next, senderName) || strings.EqualFold(next, firstName))
	short := p.command.MatchString(first) || slices.Contains([]string{"yes", "y", "no", "n"}, strings.ToLower(strings.TrimRight(first, ".!")))
	if p.answer.MatchString(first) || short && signed {
		return first, rest
	}
	return text, ""
}
