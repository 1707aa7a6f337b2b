package agent

import (
	"strings"
	"testing"

	"github.com/reef/reef/host/internal/transcript"
	"github.com/reef/reef/proto/reefv1"
)

func TestAResultsImagesFollowAllResultsOfItsRound(t *testing.T) {
	shot := []*reefv1.Image{{MediaType: "image/png"}}
	stored := []*reefv1.Message{{Role: user, Images: shot}, {Role: assistant}, {Role: tool, ToolCallId: "a", Images: shot}, {Role: tool, ToolCallId: "b", Images: shot}, {Role: tool, ToolCallId: "c"}, {Role: assistant}}
	var got []string
	for _, m := range presentImages(stored) {
		got = append(got, transcript.Role(m)+m.GetToolCallId()+strings.Repeat("*", len(m.GetImages())))
	}
	if want := "user* assistant toola toolb toolc assistant user** assistant"; strings.Join(got, " ") != want || len(stored[2].GetImages()) != 1 {
		t.Errorf("got %v, want %s, with the history unchanged", got, want)
	}
}
