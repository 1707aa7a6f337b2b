package main

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxConfig is the host's own limit.
const maxConfig = 4 << 20

// readSource gives the config from the first variable that has one.
func readSource(home string) (table, error) {
	for _, kind := range []struct {
		name string
		read func(value string) (table, error)
	}{
		{"CONFIG_JSON", func(text string) (table, error) { return parseJSON([]byte(text)) }},
		{"CONFIG_B64", readBase64},
		{"CONFIG_FILE", readFile},
		{"CONFIG_PATH", func(path string) (table, error) { return readUnlessOwn(path, home) }},
	} {
		if source, value := variable(kind.name); value != "" {
			config, err := kind.read(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", source, err)
			}
			return config, nil
		}
	}
	return table{}, nil
}

func readBase64(encoded string) (table, error) {
	unpadded := strings.TrimRight(strings.Join(strings.Fields(encoded), ""), "=")
	return read(base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(unpadded)))
}

func readFile(path string) (table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file)
}

// readUnlessOwn reads where OpenClaw would keep its config, which needn't exist.
func readUnlessOwn(path, home string) (table, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || filepath.Clean(path) == configFile(home) {
		return table{}, nil
	}
	return readFile(path)
}

func read(r io.Reader) (table, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) { // No TOML starts so.
		return parseJSON(text)
	}
	return parseTOML(text)
}

func readText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxConfig+1))
	if len(text) > maxConfig {
		return nil, errors.New("a config may be at most 4 MiB")
	}
	return text, err
}

func parseTOML(text []byte) (table, error) {
	config := table{}
	err := toml.Unmarshal(text, &config)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return config, err
}
