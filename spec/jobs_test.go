package spec_test

import (
	"testing"

	"github.com/boundlab/boundlab/spec"
)

func TestALargeStageGivesItsJobsInAnyOrder(t *testing.T) {
	const text = `version: 1
sweep: {n: {range: [1, 9001]}, y: [0.5, 2]}
datasets:
  first: {use: thing, n: $n}
  second: {use: thing, y: $y, inputs: [first]}`
	experiment, err := spec.Parse("large.yaml", text, kinds)
	if err != nil {
		t.Fatal(err)
	}
	second := experiment.Stages[1]
	if second.Jobs != 18000 {
		t.Fatalf("there are %d jobs", second.Jobs)
	}
	earlier := second.Job(0)
	for _, index := range []int{17999, 0, 4321, 4321, 4320} {
		job := second.Job(index)
		y, n := job.Params.(*params).Y, job.Links[0].Params.(*params).N
		if n != 1+index/2 || y != []float64{0.5, 2}[index%2] {
			t.Errorf("job %d has y = %g, and its input n = %d", index, y, n)
		}
		if job == earlier {
			t.Errorf("job %d was kept", index)
		}
	}
}
