package tts

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"unicode/utf8"

	"github.com/reef/reef/plugins/service/internal/voiceapi"
)

const (
	openAIVariable     = "OPENAI_API_KEY"
	elevenLabsVariable = "ELEVENLABS_API_KEY"
	googleVariable     = "GOOGLE_TTS_API_KEY"
)

type object = map[string]any

func post(ctx context.Context, endpoint *voiceapi.Endpoint, request object) ([]byte, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return endpoint.Post(ctx, "application/json", body)
}

type openAI struct {
	voiceapi.Account
	Model string  `json:"model,omitempty" default:"tts-1" jsonschema:"The speech model."`
	Speed float64 `json:"speed,omitempty" default:"1" min:"0.25" max:"4" jsonschema:"1 is the voice's own pace."`
}

func (p *openAI) speak(ctx context.Context, o order) ([]byte, error) {
	const maxCharacters = 4096
	endpoint, err := p.Endpoint(voiceapi.Vendor{Table: "tts.openai", URL: "https://api.openai.com/v1/audio/speech", Variable: openAIVariable})
	if err != nil {
		return nil, err
	}
	return post(ctx, endpoint, object{
		"model": p.Model, "input": shorten(o.text, maxCharacters, runes), "voice": cmp.Or(o.voice, defaultVoice), "speed": p.Speed, "response_format": o.format,
	})
}

type elevenLabs struct {
	voiceapi.Account
	ModelID         string  `json:"model_id,omitempty" default:"eleven_multilingual_v2" jsonschema:"The speech model."`
	Stability       float64 `json:"stability,omitempty" default:"0.5" min:"0" max:"1" jsonschema:"Lower is more expressive."`
	SimilarityBoost float64 `json:"similarity_boost,omitempty" default:"0.5" min:"0" max:"1" jsonschema:"How closely to keep to the original voice."`
}

func (p *elevenLabs) speak(ctx context.Context, o order) ([]byte, error) {
	const stockVoice = "JBFqnCBsd6RMkjVDRZzb"
	endpoint, err := p.Endpoint(voiceapi.Vendor{
		Table: "tts.elevenlabs", URL: "https://api.elevenlabs.io/v1/text-to-speech", Variable: elevenLabsVariable, KeyHeader: "xi-api-key",
	})
	if err != nil {
		return nil, err
	}
	if o.voice == "" || o.voice == defaultVoice {
		o.voice = stockVoice
	}
	query := endpoint.URL.Query()
	query.Set("output_format", o.format)
	endpoint.URL = endpoint.URL.JoinPath(url.PathEscape(o.voice))
	endpoint.URL.RawQuery = query.Encode()
	return post(ctx, endpoint, object{
		"text": o.text, "model_id": p.ModelID, "voice_settings": object{"stability": p.Stability, "similarity_boost": p.SimilarityBoost},
	})
}

type google struct {
	voiceapi.Account
	LanguageCode string `json:"language_code,omitempty" default:"en-US" jsonschema:"The voice's language."`
}

func (p *google) speak(ctx context.Context, o order) ([]byte, error) {
	const maxBytes = 5000
	endpoint, err := p.Endpoint(voiceapi.Vendor{
		Table: "tts.google", URL: "https://texttospeech.googleapis.com/v1/text:synthesize", Variable: googleVariable, KeyHeader: "x-goog-api-key",
	})
	if err != nil {
		return nil, err
	}
	voice := object{"languageCode": p.LanguageCode}
	if o.voice != "" && o.voice != defaultVoice {
		voice["name"] = o.voice
	}
	answer, err := post(ctx, endpoint, object{
		"input": object{"text": shorten(o.text, maxBytes, utf8.RuneLen)}, "voice": voice, "audioConfig": object{"audioEncoding": o.format},
	})
	var speech struct{ AudioContent []byte }
	_ = json.Unmarshal(answer, &speech) // The caller sees that there is no audio.
	return speech.AudioContent, err
}
