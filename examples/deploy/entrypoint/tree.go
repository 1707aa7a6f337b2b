package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const maxDepth = 32

// table is a config, or a part of one.
type table = map[string]any

// key is a path through tables. A part may hold dots, as a model's name does.
type key []string

func dotted(name string) key { return strings.Split(name, ".") }

func (k key) String() string { return strings.Join(k, ".") }

func (k key) child(name string) key { return append(slices.Clip(k), name) }

// in gives the key's value, or nil.
func (k key) in(t table) any {
	var value any = t
	for _, name := range k {
		parent, _ := value.(table)
		value = parent[name]
	}
	return value
}

// set makes the tables on the way, in place of anything else that is there.
func (k key) set(t table, value any) {
	for _, name := range k[:len(k)-1] {
		if _, ok := t[name].(table); !ok {
			t[name] = table{}
		}
		t = t[name].(table)
	}
	t[k[len(k)-1]] = value
}

// take removes the key and the tables that this empties, and gives the value that it had.
func (k key) take(t table) any {
	if len(k) == 0 {
		return nil
	}
	value := t[k[0]]
	if len(k) > 1 {
		inner, _ := value.(table)
		if value = k[1:].take(inner); value == nil || len(inner) > 0 {
			return value
		}
	}
	delete(t, k[0])
	return value
}

// leaves lists, in order, the keys whose values aren't tables with keys of their own.
func leaves(at key, t table) (keys []key) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if inner, _ := t[name].(table); len(inner) > 0 {
			keys = append(keys, leaves(at.child(name), inner)...)
		} else {
			keys = append(keys, at.child(name))
		}
	}
	return keys
}

// parseJSON gives the values that TOML would. Unlike json.Unmarshal, it refuses a repeated key, which could undo a restriction.
func parseJSON(text []byte) (table, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	value, err := decode(decoder, nil, 0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("the JSON is wrong near byte %d: %w", decoder.InputOffset(), err)
	}
	config, isObject := value.(table)
	if _, err := decoder.Token(); !isObject || !errors.Is(err, io.EOF) {
		return nil, errors.New("the JSON must be one object, with nothing after it")
	}
	return config, nil
}

func decode(decoder *json.Decoder, at key, depth int) (any, error) {
	token, err := decoder.Token()
	if number, ok := token.(json.Number); ok {
		if whole, err := number.Int64(); err == nil {
			return whole, nil
		}
		return number.Float64()
	}
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	case token == json.Delim('{'):
		return decodeObject(decoder, at, depth)
	case token == json.Delim('['):
		return decodeList(decoder, at, depth)
	}
	return token, err
}

// decodeObject leaves out what is null, since TOML has no such value.
func decodeObject(decoder *json.Decoder, at key, depth int) (table, error) {
	object := table{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name, _ := token.(string)
		if _, repeated := object[name]; repeated {
			return nil, fmt.Errorf("%s is there twice", at.child(name))
		}
		if object[name], err = decode(decoder, at.child(name), depth+1); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })
	_, err := decoder.Token()
	return object, err
}

func decodeList(decoder *json.Decoder, at key, depth int) ([]any, error) {
	list := []any{}
	for decoder.More() {
		item, err := decode(decoder, at, depth+1)
		if err != nil {
			return nil, err
		}
		if item == nil {
			return nil, fmt.Errorf("the list %s holds a null", at)
		}
		list = append(list, item)
	}
	_, err := decoder.Token()
	return list, err
}
