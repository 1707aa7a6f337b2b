//go:build !wasm

package sdk

import (
	"errors"
	"testing"

	"github.com/reef/reef/proto/stored"
)

func TestDataNeverGoesBackToAnEarlierFormat(t *testing.T) {
	dir := t.TempDir()
	for i, start := range []struct {
		format int
		want   error
	}{{0, nil}, {1, nil}, {3, nil}, {2, stored.ErrNewer}, {0, stored.ErrNewer}, {3, nil}} {
		if err := claimData(dir, start.format); !errors.Is(err, start.want) {
			t.Errorf("start %d, in format %d, gave %v", i, start.format, err)
		}
	}
}
