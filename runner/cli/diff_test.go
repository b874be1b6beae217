package cli_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

// The first release wrote the folders plain and changed. The second had one more checkpoint, and another rows.csv.
func TestDiffReadsFoldersOfTheFirstRelease(t *testing.T) {
	d := desk{T: t, dir: t.TempDir()}
	must(0, os.CopyFS(d.dir, os.DirFS("testdata/first-release")))
	want := func(status int, args string, lines ...string) {
		t.Helper()
		command := d.command(strings.Fields(args)...)
		must(0, command.Start())
		d.finish(command, status)
		output := command.Stdout.(*bytes.Buffer).String()
		for _, line := range lines {
			if !strings.Contains(output, line) {
				t.Errorf("%s does not say %q:\n%s", args, line, output)
			}
		}
	}
	want(0, "diff plain plain", "are equal: 4 tables")
	want(1, "diff plain changed",
		"solvers.fit.steps: 4 -> 6",
		"fit: 2 rows only in changed, starting at seed=0, t=0.6",
		"fit: train_loss: 0.52505 -> 0.536726 (+0.01168) at seed=0, t=0;",
		`"rows.csv" changed`)
	d.run("--out=today")
	want(0, "diff plain today --tolerance 1e-3", "tau: kendall_low is only in today", "agree within 0.001")
}
