package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/redact"
)

// Memory is the [memory] table.
type Memory struct {
	Backend           string  `json:"backend" default:"sqlite" jsonschema:"A memory plugin's name, or none."`
	AutoSave          bool    `json:"auto_save" default:"true" jsonschema:"Remember what the user says. The model's words are never saved this way."`
	MinRelevanceScore float64 `json:"min_relevance_score" default:"0.4" min:"0" max:"1" jsonschema:"The least score of a memory that is recalled unasked."`

	EmbeddingProvider      string  `json:"embedding_provider" default:"none" jsonschema:"A provider's id, custom:URL, or none to search by keyword only."`
	EmbeddingModel         string  `json:"embedding_model" default:"text-embedding-3-small" jsonschema:"The embedding model, or hint:NAME."`
	EmbeddingAPIKey        string  `json:"embedding_api_key" secret:"true" jsonschema:"When unset, the provider's usual key."`
	EmbeddingBaseURL       string  `json:"embedding_base_url" jsonschema:"Replaces the embedding provider's base URL."`
	EmbeddingDimensions    int     `json:"embedding_dimensions" default:"1536" min:"0" max:"16384" jsonschema:"The size that the model's vectors are expected to have."`
	EmbeddingUseDimensions bool    `json:"embedding_use_dimensions" jsonschema:"Ask the model for vectors of that size."`
	EmbeddingCacheSize     int     `json:"embedding_cache_size" default:"256" min:"0" max:"1000000" jsonschema:"Embeddings of recent messages that are kept for reuse."`
	VectorWeight           float64 `json:"vector_weight" default:"0.7" min:"0" max:"1000" jsonschema:"The weight of meaning in a memory's score."`
	KeywordWeight          float64 `json:"keyword_weight" default:"0.3" min:"0" max:"1000" jsonschema:"The weight of keywords in a memory's score."`
}

// EmbeddingRoute is one of [[embedding_routes]].
type EmbeddingRoute struct {
	Hint       string `json:"hint" jsonschema:"The name for it, used as the embedding_model hint:NAME."`
	Provider   string `json:"provider" jsonschema:"A provider's id, custom:URL, or none."`
	Model      string `json:"model" jsonschema:"The embedding model."`
	Dimensions int    `json:"dimensions,omitempty" min:"0" max:"16384" jsonschema:"Replaces embedding_dimensions."`
	APIKey     string `json:"api_key,omitempty" secret:"true" jsonschema:"When unset, the provider's usual key."`
}

// Embedder is the embedding model in force.
type Embedder struct {
	// Provider is an id or ID:URL. It is empty if there is no model.
	Provider, Model, APIKey string
	Dimensions              int
	// DimensionsKey is the key that gave Dimensions, or empty for the default.
	DimensionsKey string
}

const (
	noEmbedder     = "none"
	customProvider = "custom"
)

func (c *Config) finishMemory(secrets *redact.Secrets) {
	e := Embedder{Model: strings.TrimSpace(c.Memory.EmbeddingModel), Dimensions: c.Memory.EmbeddingDimensions}
	if name := "memory.embedding_dimensions"; c.SourceOf(name) != "" && e.Dimensions > 0 {
		e.DimensionsKey = name
	}
	if hint, hinted := strings.CutPrefix(e.Model, "hint:"); hinted {
		c.followEmbeddingHint(&e, hint)
	} else {
		c.readEmbedder(&e)
	}
	id, address, _ := strings.Cut(e.Provider, ":")
	AddURLSecrets(secrets, address)
	secrets.Add(e.APIKey)
	if id == "" || id == noEmbedder {
		return
	}
	if e.Model == "" {
		c.report(key{"memory", "embedding_model"}, Warning, "memory.embedding_model names no model, so memories are found by keyword only")
		return
	}
	if id == customProvider && e.Provider != c.DefaultProvider {
		e.Provider = strings.TrimSuffix(id+":"+embeddingBase(address), ":")
	}
	c.Embedder = e
}

func (c *Config) followEmbeddingHint(e *Embedder, hint string) {
	at := slices.IndexFunc(c.EmbeddingRoutes, func(r EmbeddingRoute) bool { return r.Hint == hint })
	if at < 0 {
		c.report(key{"memory", "embedding_model"}, Warning,
			fmt.Sprintf("memory.embedding_model names the hint %q, which none of [[embedding_routes]] has, so memories are found by keyword only", hint))
		return
	}
	route := c.EmbeddingRoutes[at]
	e.Provider, e.Model, e.APIKey = strings.TrimSpace(route.Provider), strings.TrimSpace(route.Model), strings.TrimSpace(route.APIKey)
	if route.Dimensions > 0 {
		e.Dimensions, e.DimensionsKey = route.Dimensions, "embedding_routes.dimensions"
	}
}

// readEmbedder falls back on CoPaw's variables. Other programs use those names too, so they
// never displace the file's choice of a service, and their key goes only to their address.
func (c *Config) readEmbedder(e *Embedder) {
	variable := func(name string) string {
		_, value := FirstVariable([]string{"EMBEDDING_" + name})
		return value
	}
	if model := variable("MODEL_NAME"); model != "" && c.SourceOf("memory.embedding_model") == "" {
		e.Model = model
	}
	id, address, _ := strings.Cut(strings.TrimSpace(c.Memory.EmbeddingProvider), ":")
	address = cmp.Or(address, strings.TrimSpace(c.Memory.EmbeddingBaseURL))
	if c.SourceOf("memory.embedding_provider") == "" && (address != "" || variable("BASE_URL") != "" && variable("MODEL_NAME") != "") {
		id = customProvider
	}
	if id == customProvider {
		address = cmp.Or(address, variable("BASE_URL"))
	}
	e.Provider, e.APIKey = strings.TrimSuffix(id+":"+address, ":"), strings.TrimSpace(c.Memory.EmbeddingAPIKey)
	if cmp.Or(variable("BASE_URL"), address) == address {
		e.APIKey = cmp.Or(e.APIKey, variable("API_KEY"))
	}
}

// embeddingBase takes a bare host, a base URL or the whole address of the call.
func embeddingBase(address string) string {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		return address
	}
	base.Path = strings.TrimSuffix(cmp.Or(strings.TrimRight(base.Path, "/"), "/v1"), "/embeddings")
	return base.String()
}
