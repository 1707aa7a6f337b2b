//go:build !wasm

package sdk

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"

	"github.com/reef/reef/proto/reefv1"
)

func (s *channelServer) Link(req *reefv1.Empty, stream grpc.ServerStreamingServer[reefv1.LinkStep]) error {
	if linker, ok := s.channel.(Linker); ok {
		return linker.Link(stream.Context(), stream.Send)
	}
	return s.unimplementedChannel.Link(req, stream)
}

type listenerServer struct {
	reefv1.UnimplementedListenerServer
	listener Listener
}

func (s *listenerServer) Run(stream grpc.BidiStreamingServer[reefv1.Empty, reefv1.ListenerAddress]) error {
	ctx, stop := context.WithCancel(stream.Context())
	defer stop()
	go func() {
		_, _ = stream.Recv()
		stop()
	}()
	return s.listener.Run(ctx, func(url string) {
		_ = stream.Send(&reefv1.ListenerAddress{Url: url}) // A failed send ends the context.
	})
}

type tunnelServer struct {
	reefv1.UnimplementedTunnelServer
	tunnel Tunnel
}

func (s *tunnelServer) Open(req *reefv1.TunnelRequest, stream grpc.ServerStreamingServer[reefv1.TunnelAddress]) error {
	return s.tunnel.Open(stream.Context(), req, func(url string) {
		_ = stream.Send(&reefv1.TunnelAddress{Url: url}) // A failed send ends the context.
	})
}

type exporterServer struct {
	reefv1.UnimplementedExporterServer
	exporter Exporter
}

func (s *exporterServer) Export(stream grpc.ClientStreamingServer[reefv1.SpanBatch, reefv1.Empty]) error {
	for {
		batch, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			if err := s.exporter.Flush(stream.Context()); err != nil {
				return err
			}
			return stream.SendAndClose(&reefv1.Empty{})
		} else if err != nil {
			return err
		}
		if err := s.exporter.Export(stream.Context(), batch); err != nil {
			return err
		}
	}
}

type voiceServer struct {
	reefv1.UnimplementedVoiceServer
	transcriber Transcriber
	speaker     Speaker
}

func (s *voiceServer) Transcribe(ctx context.Context, audio *reefv1.Attachment) (*reefv1.Speech, error) {
	if s.transcriber == nil {
		return s.UnimplementedVoiceServer.Transcribe(ctx, audio)
	}
	text, err := s.transcriber.Transcribe(ctx, audio)
	return &reefv1.Speech{Text: text}, err
}

func (s *voiceServer) Speak(ctx context.Context, speech *reefv1.Speech) (*reefv1.Attachment, error) {
	if s.speaker == nil {
		return s.UnimplementedVoiceServer.Speak(ctx, speech)
	}
	return s.speaker.Speak(ctx, speech.GetText())
}

type renewerServer struct {
	reefv1.UnimplementedRenewerServer
	renewer Renewer
}

func (s *renewerServer) Renew(ctx context.Context, old *reefv1.Credential) (*reefv1.Credential, error) {
	return s.renewer.Renew(ctx, old)
}
