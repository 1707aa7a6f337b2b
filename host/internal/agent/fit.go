package agent

import (
	"slices"

	"github.com/reef/reef/host/internal/textcalls"
	"github.com/reef/reef/proto/reefv1"
)

// maxImages is how many of the newest images a request keeps, beyond those that have just been sent.
const maxImages = 8

// lacks is what a model has turned out not to have.
type lacks struct{ vision, tools bool }

func (a *asker) lacks() lacks {
	known, _ := a.lacking.Load(a.route.Where())
	lacked, _ := known.(lacks)
	lacked.vision = lacked.vision || a.route.Preset.Blind
	return lacked
}

// adapt reports whether the next request will do without a capability that the last one, made under lacked, needed.
func (a *asker) adapt(capability string, lacked lacks) bool {
	now := a.lacks()
	switch {
	case capability == reefv1.CanSee && !lacked.vision:
		now.vision = true
	case capability == reefv1.CanCall && !lacked.tools && a.Config.Agent.ToolDispatcher == "auto":
		now.tools = true
	default:
		return false
	}
	a.lacking.Store(a.route.Where(), now)
	return true
}

// fit puts a request in the form that the model takes. An image that has just been sent is never dropped.
func (a *asker) fit(request *reefv1.ChatRequest) (_ *reefv1.ChatRequest, inText bool, err error) {
	room, newest := maxImages, true
	lacked, lastReply := a.lacks(), 0
	for i, message := range slices.Backward(request.GetMessages()) {
		n := len(message.GetImages())
		switch room -= n; {
		case n > 0 && message.GetRole() == tool && lacked.vision:
			request.Messages[i] = withoutImages(message, "[You can't see images, so this result's are left out.]\n")
		case n > 0 && newest && lacked.vision:
			return nil, false, reefv1.Lacks(reefv1.CanSee, "the model takes no images")
		case n > 0 && (!newest || message.GetRole() == tool && i < lastReply) && (lacked.vision || room < 0):
			request.Messages[i] = withoutImages(message, "[An image was here, and is no longer shown.]\n")
		}
		if newest = newest && message.GetRole() != user; message.GetRole() == assistant {
			lastReply = max(lastReply, i)
		}
	}
	request.Messages = presentImages(request.GetMessages())
	if mode := a.Config.Agent.ToolDispatcher; mode == "native" || mode == "auto" && !lacked.tools {
		return request, false, nil
	}
	return textcalls.Encode(request), len(request.GetTools()) > 0, nil
}
