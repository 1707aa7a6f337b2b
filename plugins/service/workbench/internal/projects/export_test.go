package projects

import "runtime"

// Steps counts those of emptying a root.
func Steps() int { return len(new(Projects).emptying(Project{})) }

// CrashBefore has the next reclaim vanish before a step, as in a crash: nothing that it would do later, or on a failure, is done.
func (ps *Projects) CrashBefore(step int) {
	ps.beforeStep = func(string) {
		if step--; step == -1 {
			runtime.Goexit()
		}
	}
}
