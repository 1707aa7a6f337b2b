package system

import "golang.org/x/sys/windows"

// FreeSpace is how many bytes may still be written to the disk of a folder.
func FreeSpace(dir string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
