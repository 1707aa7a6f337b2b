package sandbox

import (
	"fmt"

	"github.com/tetratelabs/wazero/experimental"
)

// memory is a run's linear memory, mapped once at its limit. So it grows without
// being copied, takes only the pages that are used, and gives them back at once.
type memory struct {
	mapped  []byte
	refused bool
}

func reserve(size int) (*memory, error) {
	mapped, err := mapPages(size)
	if err != nil {
		return nil, fmt.Errorf("there is no room for the module's %d MiB of memory: %w", size>>20, err)
	}
	return &memory{mapped: mapped}, nil
}

func (m *memory) release() { _ = unmapPages(m.mapped) }

func (m *memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.mapped)) {
		m.refused = true
		return nil
	}
	return m.mapped[:size:size]
}

// Free leaves it to release: wazero calls this while the module's code is still on the stack.
func (*memory) Free() {}
