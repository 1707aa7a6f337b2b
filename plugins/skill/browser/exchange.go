package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
)

const maxAnswer = 32 << 20

type answer struct {
	status int
	body   []byte
}

// exchange sends JSON to a service that the owner's settings name. It follows no redirect, which could lead anywhere.
func exchange(ctx context.Context, method, address, token string, body any) (answer, error) {
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // It is made of maps, strings and numbers.
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(encoded))
	if err != nil {
		return answer{}, err
	}
	if request.Header.Set("Content-Type", "application/json"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if ctx.Err() != nil {
		return answer{}, context.Cause(ctx)
	} else if err != nil {
		return answer{}, unreachable{err}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(data) > maxAnswer {
		err = fmt.Errorf("its answer is over %d MiB", maxAnswer>>20)
	}
	return answer{response.StatusCode, data}, err
}

// unreachable counts as a backend that isn't installed.
type unreachable struct{ error }

func (u unreachable) Error() string        { return "it can't be reached: " + u.error.Error() }
func (u unreachable) Is(target error) bool { return errors.Is(target, bridge.ErrMissing) }
