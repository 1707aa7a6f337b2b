package dispatch

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"unicode"

	"github.com/reef/reef/host/internal/agent"
	"github.com/reef/reef/host/internal/clip"
	"github.com/reef/reef/host/internal/picture"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/workspace"
	"github.com/reef/reef/proto/reefv1"
)

const maxAttachments = 20

var errUnsaved = errors.New("the read_only level saves no files")

// enclose shows a file to the model and saves it, as far as each can be done, and gives what stands for it in the message.
// key must be the same if the work is resumed, and no other file's.
func (d *Dispatcher) enclose(in *agent.Input, key string, file *reefv1.Attachment) (string, error) {
	unseen := d.show(file, in)
	if readOnly := d.Agent.Config.Autonomy.Level == policy.ReadOnly; readOnly && unseen == nil {
		return "[An image, shown and not saved.]", nil
	} else if readOnly {
		return "", errUnsaved
	}
	saved, err := d.save(workspace.Attachments(in.MemoryScope()), key, file)
	line := fmt.Sprintf("[Attached: %s (%s, %d bytes)]", saved, cmp.Or(clip.Line(file.GetMediaType(), 80), "unknown type"), len(file.GetData()))
	if unseen != nil && (!errors.Is(unseen, picture.ErrNoImage) || strings.HasPrefix(file.GetMediaType(), "image/")) {
		line += fmt.Sprintf("\n[You can't see that image: %v.]", unseen)
	}
	return line, err
}

// unusable stands for a file that couldn't be had. The model tells the person.
func (d *Dispatcher) unusable(file *reefv1.Attachment, cause error) string {
	return fmt.Sprintf("[The attachment %s couldn't be used: %s]", fileName(file), d.mask(cause.Error()))
}

// show has a file reach the model as an image, or says why it can't.
func (d *Dispatcher) show(file *reefv1.Attachment, in *agent.Input) error {
	limits := d.Agent.Config.Multimodal
	image, err := picture.From(file.GetData(), limits.ImageBytes())
	if err != nil {
		return err
	}
	if len(in.Images) == limits.Images() {
		return fmt.Errorf("multimodal.max_images allows %d in a message", limits.Images())
	}
	in.Images = append(in.Images, image)
	return nil
}

// save puts a file in a folder of the workspace.
func (d *Dispatcher) save(folder, key string, file *reefv1.Attachment) (string, error) {
	sum := sha256.Sum256([]byte(key))
	name := path.Join(folder, fmt.Sprintf("%x-%s", sum[:5], fileName(file)))
	root, err := os.OpenRoot(d.Agent.Config.Workspace)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	_ = root.Remove(name) // The agent could have put a link there.
	saved, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = saved.Write(file.GetData())
	if err = cmp.Or(err, saved.Sync(), saved.Close()); err != nil {
		_ = root.Remove(name) // A part would pass for the whole.
	}
	return name, err
}

// fileName is the sender's name for a file, made harmless in a path, a command and a prompt.
func fileName(file *reefv1.Attachment) string {
	const longest = 50 // Characters, of up to four bytes.
	name := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, cmp.Or(file.GetName(), "file")))
	return string(name[max(0, len(name)-longest):])
}
