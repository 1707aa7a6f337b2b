package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// gauge is something about a process that a leak would raise.
type gauge struct{ process, unit string }

const (
	descriptors, goroutines = "descriptors", "goroutines"
	// ownMemory leaves out the pages of files, which the kernel can drop.
	ownMemory, liveHeap = "KiB of memory", "KiB of heap"

	// idleConnections is how many a plugin may keep to its service.
	idleConnections = 128

	readingHeads = "messages  a second  CPU ms each   host: memory  heap  descriptors  goroutines   plugins: memory  descriptors   home (sizes in MiB)"
)

// reading is the state of a daemon at rest.
type reading struct {
	messages  int
	took, cpu time.Duration
	homeBytes int64
	gauges    map[gauge]int
}

func (d *daemon) measure(messages int, took time.Duration) reading {
	state := gjson.Get(d.host("status", "--json"), "daemon")
	r := reading{messages: messages, took: took, gauges: map[gauge]int{
		{"host", goroutines}: int(state.Get("goroutines").Int()), {"host", liveHeap}: int(state.Get("heap_bytes").Int() >> 10),
	}}
	if r.gauges[gauge{"host", goroutines}] == 0 {
		d.Fatalf("no goroutines in %s", state)
	}
	processes := d.plugins()
	processes["host"] = strconv.Itoa(d.cmd.Process.Pid)
	for name, pid := range processes {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		if _, rest, running := strings.Cut(string(status), "RssAnon:"); running {
			open, err := os.ReadDir("/proc/" + pid + "/fd")
			d.must(err)
			r.gauges[gauge{name, descriptors}] = len(open)
			r.gauges[gauge{name, ownMemory}], _ = strconv.Atoi(strings.Fields(rest)[0])
			r.cpu += cpuTime(pid)
		}
	}
	_ = filepath.Walk(filepath.Join(d.home, ".reef"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			r.homeBytes += info.Size()
		}
		return nil
	})
	return r
}

// cpuTime includes that of the children which have ended.
func cpuTime(pid string) (total time.Duration) {
	const userTime, tick = 11, 10 * time.Millisecond // The first of four fields after the name.
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	_, rest, _ := strings.Cut(string(stat), ") ")
	for i, field := range strings.Fields(rest) {
		if ticks, _ := strconv.Atoi(field); i >= userTime && i < userTime+4 {
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

func (r reading) row(before reading, messages int) string {
	host, plugins := map[string]int{}, map[string]int{}
	for g, value := range r.gauges {
		if g.process == "host" {
			host[g.unit] = value
		} else {
			plugins[g.unit] += value
		}
	}
	return fmt.Sprintf("%8d %9.0f %12.1f %14d %5.1f %12d %11d %17d %12d %6d", r.messages, float64(messages)/r.took.Seconds(),
		(r.cpu-before.cpu).Seconds()*1000/float64(messages), host[ownMemory]>>10, float64(host[liveHeap])/1024, host[descriptors], host[goroutines],
		plugins[ownMemory]>>10, plugins[descriptors], r.homeBytes>>20)
}

// floors gives a gauge's lowest reading soon after its process has warmed up, and near the end. Noise only adds, and a leak lifts the floor.
func floors(readings []reading, g gauge) (early, late int, known bool) {
	const window = 4
	var values []int
	for lap, r := range readings {
		// The host holds goroutines and descriptors for each plugin, and one that was killed may not be back yet.
		settled := lap > killingLaps || g.process == "host" && lap >= warmUpLaps && len(r.gauges) == len(readings[len(readings)-1].gauges)
		if value, running := r.gauges[g]; running && settled {
			values = append(values, value)
		}
	}
	if len(values) < 2*window {
		return 0, 0, false
	}
	return slices.Min(values[:window]), slices.Min(values[len(values)-window:]), true
}

func sortedGauges(readings []reading) []gauge {
	return slices.SortedFunc(maps.Keys(readings[len(readings)-1].gauges), func(a, b gauge) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

// growth names the gauges that weren't flat.
func growth(readings []reading) (faults []string) {
	for _, g := range sortedGauges(readings) {
		early, late, known := floors(readings, g)
		slack := map[string]int{descriptors: 12, goroutines: 12, liveHeap: 2048 + early/5, ownMemory: 4096 + early/5}[g.unit]
		if g.unit == descriptors && (g.process == "telegram" || g.process == "openai") {
			slack += idleConnections
		}
		if known && late > early+slack {
			faults = append(faults, fmt.Sprintf("%s grew from %d to %d %s", g.process, early, late, g.unit))
		}
	}
	return faults
}

func gaugeTable(readings []reading) string {
	var table strings.Builder
	table.WriteString("after the warm-up, and at the end:")
	for _, g := range sortedGauges(readings) {
		if early, late, known := floors(readings, g); known {
			fmt.Fprintf(&table, "\n%-10s %7d %7d %s", g.process, early, late, g.unit)
		}
	}
	return table.String()
}

func TestSoakTellsALeakFromNoise(t *testing.T) {
	var readings []reading
	for lap := range laps {
		readings = append(readings, reading{gauges: map[gauge]int{
			{"host", goroutines}: 50 + 100*(lap%3), {"host", liveHeap}: 4000 + 500*lap, {"files", descriptors}: 9 + 2*lap, {"files", ownMemory}: 3000 * min(lap, warmUpLaps),
		}})
	}
	want := []string{"files grew from 27 to 41 descriptors", "host grew from 5500 to 12000 KiB of heap"}
	if got := growth(readings); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
