// Package stored has what all of Reef's lasting files have in common: a numbered format.
package stored

import (
	"encoding/json"
	"errors"
	"fmt"
)

// ErrNewer is wrapped by the error for something whose format this Reef doesn't know yet. Nothing may write to that.
var ErrNewer = errors.New("a newer Reef wrote it")

// Check refuses a format that is later than the one known.
func Check(found, known int) error {
	if found <= known {
		return nil
	}
	return fmt.Errorf("%w, in format %d, and this one reads up to %d; upgrade Reef", ErrNewer, found, known)
}

// DecodeJSON reads an object, unless its key "format" is later than known. That is looked at first, since the rest may have another shape.
func DecodeJSON(data []byte, known int, into any) error {
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if err := Check(head.Format, known); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
