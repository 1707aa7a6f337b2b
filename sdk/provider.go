package sdk

import (
	"context"

	"github.com/reef/reef/proto/reefv1"
)

// Provider reaches language models. It is called concurrently.
// Return a [reefv1.Failure] to tell the host what kind of error occurred; the host does the retrying.
type Provider interface {
	// Chat passes the reply to out as it arrives, and then returns the whole of it.
	Chat(ctx context.Context, req *reefv1.ChatRequest, out *Stream) (*reefv1.Completion, error)
	Models(ctx context.Context, endpoint *reefv1.Endpoint) ([]*reefv1.Model, error)
}

// Pricer is a [Provider] that knows what models cost. Mark the presets that it covers as Priced.
type Pricer interface {
	// Price is nil for a model whose price isn't known.
	Price(preset, model string) *reefv1.Price
}

// Embedder is a [Provider] that turns texts into vectors.
type Embedder interface {
	Embed(context.Context, *reefv1.EmbedRequest) (*reefv1.Embeddings, error)
}

type providerServer struct {
	unimplementedProvider //nolint:unused // gRPC needs its methods.
	provider              Provider
}

func (s *providerServer) Chat(req *reefv1.ChatRequest, stream chatStream) error {
	out := &Stream{to: stream}
	completion, err := s.provider.Chat(stream.Context(), req, out)
	out.sender.Wait()
	if err != nil {
		return err
	}
	return stream.Send(&reefv1.ChatEvent{Event: &reefv1.ChatEvent_Completion{Completion: completion}})
}

func (s *providerServer) ListModels(ctx context.Context, endpoint *reefv1.Endpoint) (*reefv1.ModelList, error) {
	models, err := s.provider.Models(ctx, endpoint)
	return &reefv1.ModelList{Models: models}, err
}

func (s *providerServer) Embed(ctx context.Context, req *reefv1.EmbedRequest) (*reefv1.Embeddings, error) {
	if embedder, ok := s.provider.(Embedder); ok {
		return embedder.Embed(ctx, req)
	}
	return nil, reefv1.Lacks(reefv1.CanEmbed, "provider %s makes no embeddings", req.GetEndpoint().GetProvider())
}

func (s *providerServer) GetPrice(_ context.Context, choice *reefv1.ModelChoice) (*reefv1.Price, error) {
	if pricer, ok := s.provider.(Pricer); ok {
		if price := pricer.Price(choice.GetProvider(), choice.GetModel()); price != nil {
			return price, nil
		}
	}
	return nil, reefv1.Failf(reefv1.FailureKind_FAILURE_KIND_NOT_FOUND, "the price of %s isn't known", choice.GetModel())
}
