// Package dbformat has the present format of each first-party plugin's SQLite file, so that a restore can refuse a later one.
// Each is the length of its plugin's array of steps, which therefore can't outgrow it.
package dbformat

// The formats.
const (
	Memory    = 2
	Matrix    = 1
	Workbench = 2
)
