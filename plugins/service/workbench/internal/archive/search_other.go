//go:build !linux

package archive

import "os"

const searchOnly = os.O_RDONLY
