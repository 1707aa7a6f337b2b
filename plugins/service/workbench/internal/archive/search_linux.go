package archive

import "golang.org/x/sys/unix"

// searchOnly opens a folder that one may pass through and not list, as /home often is.
const searchOnly = unix.O_PATH
