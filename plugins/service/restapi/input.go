package main

import (
	"cmp"
	"encoding/base64"
	"mime"
	"net/url"
	"slices"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

// inputMessage is a message of a request, in agentscope-runtime's form.
type inputMessage struct {
	Lenient
	Role    string      `json:"role,omitempty" doc:"user, which is the default, or system"`
	Content []inputPart `json:"content"`
}

type inputPart struct {
	Lenient
	Type     string `json:"type" enum:"text,image,file,audio,video"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty" doc:"A data: URL. No other is fetched"`
	VideoURL string `json:"video_url,omitempty" doc:"A data: URL"`
	FileURL  string `json:"file_url,omitempty" doc:"A data: URL"`
	FileData string `json:"file_data,omitempty" doc:"Base64, or a data: URL"`
	Filename string `json:"filename,omitempty"`
	Data     string `json:"data,omitempty" doc:"Audio in base64, or as a data: URL"`
	Format   string `json:"format,omitempty" doc:"The audio's, such as mp3"`
}

// commands are those of CoPaw's chat that Reef lacks here. The model would only pretend to obey them.
var commands = []string{
	"/new", "/clear", "/history", "/message", "/compact_str", "/await_summary", "/dump_history", "/load_history",
	"/status", "/restart", "/reload-config", "/version", "/logs", "/approve", "/daemon",
}

// readInput joins a request's messages into one turn.
func readInput(input []inputMessage) (*reefv1.SendRequest, error) {
	req, texts := &reefv1.SendRequest{}, map[string][]string{}
	for _, message := range input {
		role := cmp.Or(message.Role, "user")
		if role != "user" && role != "system" {
			return nil, invalid("input has a message of the role %.40q: Reef keeps the history, so send only what is new, with a session_id", role)
		}
		for _, part := range message.Content {
			if part.Type == "text" {
				texts[role] = append(texts[role], part.Text)
				continue
			}
			file, err := part.attachment()
			if err != nil {
				return nil, err
			}
			req.Files = append(req.Files, file)
		}
	}
	req.Text, req.Instructions = strings.Join(texts["user"], "\n\n"), strings.Join(texts["system"], "\n\n")
	if strings.TrimSpace(req.GetText()) == "" && len(req.GetFiles()) == 0 {
		return nil, invalid(`input has no message; send one like [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]`)
	}
	return req, nil
}

// applyCommand reads a message that is one of CoPaw's chat commands.
func applyCommand(req *reefv1.SendRequest) error {
	switch words := strings.Fields(req.GetText()); {
	case len(words) == 0:
	case words[0] == "/compact" && (len(words) > 1 || len(req.GetFiles()) > 0):
		return invalid("/compact takes no text or file, so nothing was done; send it alone, and then your message")
	case words[0] == "/compact":
		req.Text, req.Compact = "", true
	case slices.Contains(commands, words[0]):
		return cannot("of the chat commands this API has only /compact, and not %s; to start afresh, use another session_id", words[0])
	}
	return nil
}

func (p inputPart) attachment() (*reefv1.Attachment, error) {
	source := cmp.Or(p.FileData, p.Data, p.ImageURL, p.FileURL, p.VideoURL)
	if bare := cmp.Or(p.FileData, p.Data); bare != "" && !strings.HasPrefix(bare, "data:") {
		source = "data:;base64," + bare
	}
	mediaType, data, ok := readDataURL(source)
	if !ok {
		return nil, invalid("a part of type %s must hold its data, as in data:image/png;base64,iVBO…; Reef fetches no URL and reads no path for a request", p.Type)
	}
	if mediaType == "" && p.Format != "" {
		mediaType = "audio/" + strings.TrimPrefix(p.Format, "audio/")
	}
	name := p.Type
	if _, subtype, ok := strings.Cut(mediaType, "/"); ok {
		name += "." + subtype
	}
	return &reefv1.Attachment{Name: cmp.Or(p.Filename, name), MediaType: mediaType, Data: data}, nil
}

// readDataURL follows RFC 2397.
func readDataURL(source string) (mediaType string, data []byte, ok bool) {
	rest, isData := strings.CutPrefix(source, "data:")
	head, payload, _ := strings.Cut(rest, ",")
	head, inBase64 := strings.CutSuffix(head, ";base64")
	mediaType, _, _ = mime.ParseMediaType(head) // It may be left out.
	payload, err := url.PathUnescape(payload)
	if data = []byte(payload); err == nil && inBase64 {
		data, err = base64.StdEncoding.DecodeString(payload)
	}
	return mediaType, data, isData && err == nil && len(data) > 0
}

func dataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}
