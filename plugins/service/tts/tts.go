// Package tts reads replies aloud, with OpenAI, ElevenLabs or Google.
package tts

import (
	"context"
	"net/http"
	"strings"

	"github.com/reef/reef/plugins/service/internal/voiceapi"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

// defaultVoice is one of OpenAI's. Configs hold it whatever their provider, so the others take it for their own default.
const defaultVoice = "alloy"

type speaker struct {
	Enabled       bool       `json:"enabled,omitempty" jsonschema:"Answer voice notes aloud."`
	Provider      string     `json:"default_provider,omitempty" default:"openai" enum:"openai,elevenlabs,google,edge" jsonschema:"Who speaks. edge isn't supported."`
	Voice         string     `json:"default_voice,omitempty" default:"alloy" jsonschema:"A voice's name, or its id at ElevenLabs."`
	Format        string     `json:"default_format,omitempty" default:"mp3" jsonschema:"mp3, opus or wav; with OpenAI also aac or flac."`
	MaxTextLength int        `json:"max_text_length,omitempty" default:"4096" min:"0" jsonschema:"A longer reply is read up to the last sentence that fits."`
	OpenAI        openAI     `json:"openai,omitzero"`
	ElevenLabs    elevenLabs `json:"elevenlabs,omitzero"`
	Google        google     `json:"google,omitzero"`
	Edge          struct {
		BinaryPath string `json:"binary_path,omitempty" jsonschema:"Accepted for ZeroClaw's files, without effect."`
	} `json:"edge,omitzero"`
}

// Plugin describes the speaker.
func Plugin() sdk.Plugin {
	s := &speaker{}
	return sdk.Plugin{
		Name:        "tts",
		Kind:        manifest.Service,
		Version:     "0.1.0",
		Description: "Reads replies aloud",
		Permissions: manifest.Permissions{Network: true},
		Config:      s,
		ConfigTable: "tts",
		ConfigEnv: map[string][]string{
			"openai.env_key":     {openAIVariable},
			"elevenlabs.env_key": {elevenLabsVariable},
			"google.env_key":     {googleVariable},
		},
		Speaker: s,
	}
}

// format is an audio format, with each provider's name for it. One that has none can't make it.
type format struct {
	extension, mediaType string
	// note says that a chat app can show it as a voice note.
	note                       bool
	openAI, elevenLabs, google string
}

func formatNamed(name string) format {
	switch strings.ToLower(name) {
	case "mp3":
		return format{"mp3", "audio/mpeg", true, "mp3", "mp3_44100_128", "MP3"}
	case "opus", "ogg":
		return format{"ogg", "audio/ogg", true, "opus", "opus_48000_64", "OGG_OPUS"}
	case "wav":
		return format{"wav", "audio/wav", false, "wav", "wav_24000", "LINEAR16"}
	case "aac":
		return format{extension: "aac", mediaType: "audio/aac", openAI: "aac"}
	case "flac":
		return format{extension: "flac", mediaType: "audio/flac", openAI: "flac"}
	}
	return format{}
}

// order is what a provider is asked for, in its own terms.
type order struct{ text, voice, format string }

func (s *speaker) Speak(ctx context.Context, text string) (*reefv1.Attachment, error) {
	f := formatNamed(s.Format)
	o := order{text: shorten(spoken(text), s.MaxTextLength, runes), voice: s.Voice}
	var speak func(context.Context, order) ([]byte, error)
	switch s.Provider {
	case "openai":
		speak, o.format = s.OpenAI.speak, f.openAI
	case "elevenlabs":
		speak, o.format = s.ElevenLabs.speak, f.elevenLabs
	case "google":
		speak, o.format = s.Google.speak, f.google
	default:
		return nil, voiceapi.Failf("the speech provider %q is not supported: set tts.default_provider to openai, elevenlabs or google", s.Provider)
	}
	if o.format == "" {
		return nil, voiceapi.Failf("%s can't speak in the format %q: set tts.default_format to opus, mp3 or wav", s.Provider, s.Format)
	}
	if o.text == "" {
		return nil, voiceapi.Failf("the reply has no words to read aloud")
	}
	audio, err := speak(ctx, o)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(http.DetectContentType(audio), "text/") { // As is an empty answer.
		return nil, voiceapi.Failf("the speech service sent no audio: check tts.%s.api_url", s.Provider)
	}
	return &reefv1.Attachment{Name: "reply." + f.extension, MediaType: f.mediaType, Voice: f.note, Data: audio, Size: uint32(len(audio))}, nil
}
