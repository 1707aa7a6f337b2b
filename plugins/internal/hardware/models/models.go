// Package models holds what Reef knows of some types of board. Any other type works too, with less help.
package models

import "strings"

// Model is a type of board.
type Model struct {
	Type, Title string
	// Chip is its name to probe-rs, if a debug probe can reach it.
	Chip string
	// Memory is its memory map.
	Memory string
	// PinPrefixes may precede a pin's number, as on its header.
	PinPrefixes []string
	// PinLabels are its other marks, in lower case.
	PinLabels map[string]int
	// Firmware is the target of Reef's firmware that runs on it.
	Firmware string
}

// The targets in the firmware's Makefile.
const (
	Uno    = "uno"
	Nucleo = "nucleo"
	Sketch = "sketch"
)

// All lists the known types.
func All() []Model {
	return []Model{
		{
			Type: "arduino-uno", Title: "Arduino Uno (ATmega328P)", PinPrefixes: []string{"d"}, Firmware: Uno,
			PinLabels: map[string]int{"a0": 14, "a1": 15, "a2": 16, "a3": 17, "a4": 18, "a5": 19},
			Memory:    "Flash: 0x0000..0x8000 (32 KiB)\nRAM: 0x0100..0x0900 (2 KiB)\nEEPROM: 0x0000..0x0400 (1 KiB)",
		},
		{
			Type: "nucleo-f401re", Title: "ST Nucleo-F401RE", Chip: "STM32F401RETx", PinPrefixes: []string{"d"}, Firmware: Nucleo,
			Memory: "Flash: 0x08000000..0x08080000 (512 KiB)\nRAM: 0x20000000..0x20018000 (96 KiB)",
		},
		{
			Type: "nucleo-f411re", Title: "ST Nucleo-F411RE", Chip: "STM32F411RETx", PinPrefixes: []string{"d"}, Firmware: Nucleo,
			Memory: "Flash: 0x08000000..0x08080000 (512 KiB)\nRAM: 0x20000000..0x20020000 (128 KiB)",
		},
		{Type: "esp32", Title: "Espressif ESP32", Chip: "esp32", PinPrefixes: []string{"gpio", "io"}, Firmware: Sketch},
		{Type: "rpi-gpio", Title: "Raspberry Pi", PinPrefixes: []string{"gpio", "bcm"}},
	}
}

// Of gives a type's model. That of an unknown one says no more than its name.
func Of(boardType string) Model {
	for _, model := range All() {
		if strings.EqualFold(model.Type, boardType) {
			return model
		}
	}
	return Model{Type: boardType, Title: boardType, PinPrefixes: []string{"gpio"}}
}
