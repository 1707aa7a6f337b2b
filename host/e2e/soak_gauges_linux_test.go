package e2e

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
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

	// fewEnough goroutines or descriptors are noise. One leaked in 1,000 messages makes at least 35.
	fewEnough = 12

	readingHeads = "messages  a second  CPU ms each   host: memory  heap  descriptors  goroutines   plugins: memory  descriptors   home (sizes in MiB)"
)

// reading is the state of a daemon at rest.
type reading struct {
	messages  int
	took, cpu time.Duration
	homeBytes int64
	gauges    map[gauge]int
	pids      map[string]string
}

func (d *daemon) measure(messages int, took time.Duration) reading {
	state := gjson.Get(d.host("status", "--json"), "daemon")
	r := reading{messages: messages, took: took, gauges: map[gauge]int{
		{"host", goroutines}: int(state.Get("goroutines").Int()), {"host", liveHeap}: int(state.Get("heap_bytes").Int() >> 10),
	}}
	if r.gauges[gauge{"host", goroutines}] == 0 {
		d.Fatalf("no goroutines in %s", state)
	}
	r.pids = d.plugins()
	r.pids["host"] = strconv.Itoa(d.cmd.Process.Pid)
	for name, pid := range r.pids {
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

// goroutineDumps ends the plugins, which tell of their goroutines only as they die. The host is held meanwhile, or it would read that first.
func (d *daemon) goroutineDumps() map[string]string {
	d.must(d.cmd.Process.Signal(syscall.SIGSTOP))
	defer func() { d.must(d.cmd.Process.Signal(syscall.SIGCONT)) }()
	dumps := map[string]string{}
	for name, pid := range d.plugins() {
		stderr, err := os.Open("/proc/" + pid + "/fd/2")
		d.must(err)
		number, _ := strconv.Atoi(pid)
		d.must(errors.Join(stderr.SetReadDeadline(time.Now().Add(patience)), syscall.Kill(number, syscall.SIGQUIT)))
		dump, err := io.ReadAll(stderr)
		d.must(errors.Join(err, stderr.Close()))
		dumps[name] = string(dump)
	}
	return dumps
}

// crowds names the functions that have left many goroutines in a plugin at rest.
func crowds(dumps map[string]string) (faults []string) {
	for name, dump := range dumps {
		var starters []string
		for _, match := range regexp.MustCompile(`(?m)^created by (\S+)`).FindAllStringSubmatch(dump, -1) {
			starters = append(starters, match[1])
		}
		if len(starters) == 0 {
			faults = append(faults, fmt.Sprintf("%s told of no goroutines: %.200q", name, dump))
		}
		for starter, count := range tally(starters) {
			if count > fewEnough && !strings.HasPrefix(starter, "runtime.") { // The collector has one for each core.
				faults = append(faults, fmt.Sprintf("%s has %d goroutines from %s", name, count, starter))
			}
		}
	}
	return faults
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
		alike := g.unit == liveHeap || g.unit == ownMemory || len(r.gauges) == len(readings[len(readings)-1].gauges)
		settled := lap > killingLaps || g.process == "host" && lap >= warmUpLaps && alike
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

// growth names the gauges that weren't flat, and those of which that can't be told.
func growth(readings []reading) (faults []string) {
	for _, g := range sortedGauges(readings) {
		early, late, known := floors(readings, g)
		slack := map[string]int{descriptors: fewEnough, goroutines: fewEnough, liveHeap: 2048 + early/5, ownMemory: max(3072, early/5)}[g.unit]
		if g.process == "host" && g.unit == ownMemory { // It swings with the collector, and the heap is the finer gauge.
			slack = 4096 + early/5
		}
		switch {
		case !known || readings[killingLaps+1].pids[g.process] != readings[len(readings)-1].pids[g.process]:
			faults = append(faults, fmt.Sprintf("%s was started after the kills, so nothing is known of its %s", g.process, g.unit))
		case late > early+slack:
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
	atRest := map[gauge]int{
		{"host", goroutines}: 60, {"host", descriptors}: 50, {"host", liveHeap}: 16 << 10, {"host", ownMemory}: 48 << 10,
		{"telegram", descriptors}: 12, {"telegram", ownMemory}: 8 << 10,
	}
	// soak has laps of 5,000 messages, a warm-up, noise in two laps of three, and a plugin missing for as long as any may be.
	soak := func(leaking gauge, perLap int) (readings []reading) {
		for lap := range laps {
			gauges := map[gauge]int{}
			for g, value := range atRest {
				gauges[g] = value*min(lap, warmUpLaps)/warmUpLaps + value*(lap%3)/100
			}
			if gauges[leaking] += perLap * lap; lap <= killingLaps {
				delete(gauges, gauge{"telegram", descriptors})
			}
			readings = append(readings, reading{gauges: gauges})
		}
		return readings
	}
	const oneIn1000, hundredBytesEach = 5, 5000 * 100 >> 10
	for g, perLap := range map[gauge]int{
		{"host", goroutines}: oneIn1000, {"host", descriptors}: oneIn1000, {"telegram", descriptors}: oneIn1000,
		{"host", liveHeap}: hundredBytesEach, {"telegram", ownMemory}: hundredBytesEach,
	} {
		if got := growth(soak(g, perLap)); len(got) != 1 || !matched("^"+g.process+" grew .* "+g.unit+"$", got[0]) {
			t.Errorf("a leak of %v gives %q", g, got)
		}
	}
	flat := soak(gauge{"host", goroutines}, 0)
	flat[laps-2].gauges[gauge{"host", goroutines}] += 100
	if got := growth(flat); got != nil {
		t.Errorf("no leak gives %q", got)
	}
	flat[laps-1].pids = map[string]string{"telegram": "another"}
	if got := growth(flat); !matched("telegram was started after", fmt.Sprint(got)) {
		t.Errorf("a crash, which would hide a leak, gives %q", got)
	}
	dump := strings.Repeat("created by main.listen in goroutine 1\n", 35) + strings.Repeat("created by runtime.gcBgMarkStartWorkers\n", 64) + "created by main.main\n"
	if got := crowds(map[string]string{"telegram": dump}); !slices.Equal(got, []string{"telegram has 35 goroutines from main.listen"}) {
		t.Errorf("leaked goroutines give %q", got)
	}
}
