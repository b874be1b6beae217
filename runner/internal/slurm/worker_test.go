package slurm

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
)

func TestAFailureJustBeforeTheTaskIsStoppedLeavesNoRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stop := make(chan struct{})
		w := &worker{array: t.TempDir(), log: hclog.NewNullLogger(), stopped: stop}
		w.fail("early", errors.New("out of ideas"))
		time.Sleep(time.Minute)
		w.fail("late", errors.New("signal: terminated"))
		time.Sleep(time.Second)
		close(stop)
		w.failures.Wait()

		if record, err := os.ReadFile(failurePath(w.array, "early")); string(record) != "out of ideas" {
			t.Errorf("the job's own failure was recorded as %q: %v", record, err)
		}
		if _, err := os.Stat(failurePath(w.array, "late")); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the stopped job will not be sent again: %v", err)
		}
	})
}
