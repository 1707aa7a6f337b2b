// Package transcription writes down voice notes, with Groq or any server that has OpenAI's transcription API.
package transcription

import (
	"bytes"
	"context"
	"encoding/json"
	"mime"
	"mime/multipart"
	"path"
	"strings"

	"github.com/reef/reef/plugins/service/internal/voiceapi"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const (
	table    = "transcription"
	groqURL  = "https://api.groq.com/openai/v1/audio/transcriptions"
	variable = "GROQ_API_KEY"
	maxMB    = 25
)

type transcriber struct {
	Enabled bool `json:"enabled,omitempty" jsonschema:"Turn voice notes into text."`
	voiceapi.Account
	Model           string `json:"model,omitempty" default:"whisper-large-v3-turbo" jsonschema:"The speech model."`
	Language        string `json:"language,omitempty" jsonschema:"A code such as de. When unset, it is detected."`
	MaxDurationSecs int64  `json:"max_duration_secs,omitempty" default:"120" min:"0" jsonschema:"A longer note isn't uploaded. 0 for no limit."`
}

// Plugin describes the transcriber.
func Plugin() sdk.Plugin {
	t := &transcriber{}
	return sdk.Plugin{
		Name:        "transcription",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "Writes down voice notes",
		Permissions: manifest.Permissions{Network: true},
		Config:      t,
		ConfigTable: table,
		ConfigEnv:   map[string][]string{"env_key": {variable}},
		Transcriber: t,
	}
}

func (t *transcriber) Transcribe(ctx context.Context, audio *reefv1.Attachment) (string, error) {
	if err := t.admit(audio); err != nil {
		return "", err
	}
	endpoint, err := t.Endpoint(voiceapi.Vendor{Table: table, URL: groqURL, Variable: variable})
	if err != nil {
		return "", err
	}
	contentType, form := t.form(audio)
	answer, err := endpoint.Post(ctx, contentType, form)
	if err != nil {
		return "", err
	}
	var transcript struct{ Text *string }
	if json.Unmarshal(answer, &transcript) != nil || transcript.Text == nil {
		return "", voiceapi.Failf("%s sent no transcript: transcription.api_url must be a whole URL, like %s", endpoint.URL.Host, groqURL)
	}
	return strings.TrimSpace(*transcript.Text), nil
}

func (t *transcriber) admit(audio *reefv1.Attachment) error {
	switch seconds := int64(audio.GetDurationSecs()); {
	case t.MaxDurationSecs > 0 && seconds > t.MaxDurationSecs:
		return voiceapi.Failf("the recording lasts %d seconds, and transcription.max_duration_secs allows %d: send a shorter one, or raise that", seconds, t.MaxDurationSecs)
	case len(audio.GetData()) > maxMB<<20:
		return voiceapi.Failf("the recording is larger than %d MB: send a shorter one", maxMB)
	case len(audio.GetData()) == 0:
		return voiceapi.Failf("the recording is empty")
	case extension(audio) == "":
		return voiceapi.Failf("the recording's format can't be transcribed: send flac, m4a, mp3, mp4, ogg, wav or webm")
	}
	return nil
}

// form writes to memory, which can't fail.
func (t *transcriber) form(audio *reefv1.Attachment) (contentType string, body []byte) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	_ = form.WriteField("model", t.Model)
	_ = form.WriteField("response_format", "json")
	if language, _, _ := strings.Cut(t.Language, "-"); language != "" { // The API takes "pt", and not "pt-BR".
		_ = form.WriteField("language", strings.ToLower(language))
	}
	file, _ := form.CreateFormFile("file", "audio."+extension(audio))
	_, _ = file.Write(audio.GetData())
	_ = form.Close()
	return form.FormDataContentType(), buffer.Bytes()
}

// extension is one that the API accepts, which judges a file by its name. Telegram's own is .oga.
func extension(audio *reefv1.Attachment) string {
	mediaType, _, _ := mime.ParseMediaType(audio.GetMediaType())
	for _, hint := range []string{strings.TrimPrefix(path.Ext(audio.GetName()), "."), strings.TrimPrefix(path.Base(mediaType), "x-")} {
		switch hint = strings.ToLower(hint); hint {
		case "flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm":
			return hint
		case "oga", "opus":
			return "ogg"
		case "mpeg", "mpga":
			return "mp3"
		case "wave":
			return "wav"
		}
	}
	return ""
}
