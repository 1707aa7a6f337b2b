//go:build !linux

package native

import "errors"

func openChip(string) (chip, error) { return nil, errors.New("only Linux has GPIO pins of its own") }
