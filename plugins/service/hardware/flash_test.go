package hardware

import (
	"path/filepath"
	"testing"

	"github.com/reef/reef/proto/manifest"
)

func TestFlashReachesOnlyTheBoardThatIsMeant(t *testing.T) {
	a, b := t.TempDir(), t.TempDir()
	board := func(name, kind, port string) configured {
		return configured{Peripheral: manifest.Peripheral{Name: name, Board: kind, Transport: serial, Path: port}}
	}
	boards := []configured{board("a", "nucleo-f401re", a), board("b", "nucleo-f401re", b), board("shed", "arduino-uno", "")}
	for given, want := range map[[2]string]string{{"B"}: "b", {"arduino-uno"}: "shed", {"nucleo-f401re", b}: "b", {"nucleo-f401re"}: "", {}: ""} {
		if got, err := choose(boards, given[0], given[1]); got.Name != want || (err == nil) != (want != "") {
			t.Errorf("%q chose %q, %v", given, got.Name, err)
		}
	}
	devices := []device{{Path: a, USB: "0483:374b", number: "AA"}, {Path: b, USB: "0483:374b", number: "BB"}}
	if target, err := targetAt(boards[1].Peripheral, b, devices); err != nil || target.Probe != "0483:374b:BB" {
		t.Errorf("got %v, %v", target, err)
	}
	if _, err := recipeFor(boards[1].Peripheral, filepath.Join(b, "unplugged")); err == nil {
		t.Error("an unplugged board has a recipe")
	}
}
