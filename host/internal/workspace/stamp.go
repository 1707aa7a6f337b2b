package workspace

import (
	"os"

	"github.com/reef/reef/proto/system"
)

// Stamp is a file's identity. It differs after any change, since no program can set the time of the last one.
type Stamp = system.Identity

// StampOf doesn't follow a link.
func StampOf(path string) (Stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Stamp{}, err
	}
	return system.IdentityOf(path, info), nil
}
