package datasets

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// sampleOf draws from a source whose every label is 0 of two classes.
func sampleOf(t *testing.T, size int, p sampleParams) *dataset.Data {
	values := map[registry.Digest]any{"source": &dataset.Dataset{
		Inputs: &data.Inputs{Width: 1}, Classes: []string{"a", "b"}, Train: dataset.Split{
			Rows: data.Range(0, size), Targets: make([]float64, size),
		},
	}}
	job := newJob(t)
	job.Value = func(digest registry.Digest) (any, error) { return values[digest], nil }
	p.From.Digest = "source"
	var err error
	if values[""], _, err = drawSample(job, &p); err != nil {
		t.Fatal(err)
	}
	opened, _ := dataset.Open(job, registry.Input[*dataset.Dataset]{})
	return opened
}

func TestTrainingAndTestRowsNeverOverlap(t *testing.T) {
	for seed := range 20 {
		d := sampleOf(t, 30, sampleParams{N: new(20), Replace: seed%2 == 0, Seed: seed})
		drawn := slices.Compact(slices.Sorted(slices.Values(d.Train.Rows)))
		if all := slices.Sorted(slices.Values(append(drawn, d.Test.Rows...))); !slices.Equal(all, data.Range(0, 30)) {
			t.Fatalf("seed %d: trains on %v and tests on %v", seed, d.Train.Rows, d.Test.Rows)
		}
	}
}

func TestResamplesOfAWholeSourceDiffer(t *testing.T) {
	d := sampleOf(t, 30, sampleParams{N: new(30)})
	seen := [][]int{slices.Sorted(slices.Values(d.Train.Rows))}
	for k := range 5 {
		rows := slices.Sorted(slices.Values(d.Resample(data.Random("test", 0, k), 30).Rows))
		if slices.ContainsFunc(seen, func(other []int) bool { return slices.Equal(rows, other) }) {
			t.Fatalf("resample %d repeats a set", k)
		}
		seen = append(seen, rows)
	}
}

func TestLabelNoiseReachesTestRowsAndResamples(t *testing.T) {
	d := sampleOf(t, 20000, sampleParams{N: new(10000), LabelNoise: 0.4})
	for name, examples := range map[string]data.Examples{
		"train": d.Train, "test": d.Test, "resample": d.Resample(data.Random("test", 0, 0), 10000),
	} {
		if flipped := stat.Mean(examples.Targets, nil); math.Abs(flipped-0.2) > 0.015 {
			t.Errorf("%s: %g of the labels changed, want 0.2", name, flipped)
		}
	}
}

func TestFoldsPartitionTheSource(t *testing.T) {
	for seed := range 10 {
		size, folds := 11+seed, 2+seed%4
		var tested []int
		for fold := range folds {
			p := sampleParams{Folds: &folds, Fold: &fold, Seed: seed}
			d := sampleOf(t, size, p)
			tested = append(tested, d.Test.Rows...)
			if all := slices.Sorted(slices.Values(d.Train.Join(d.Test).Rows)); !slices.Equal(all, data.Range(0, size)) {
				t.Fatalf("%+v: trains on %v and tests on %v", p, d.Train.Rows, d.Test.Rows)
			}
			if n := d.Test.Len(); n < size/folds || n > size/folds+1 || size-n != p.knownRows(dataset.Facts{Rows: size}) {
				t.Errorf("%+v: it has %d of %d rows", p, n, size)
			}
			p.N = new(3) // which leaves the population as it is
			drawn := sampleOf(t, size, p).Resample(data.Random("test", seed, fold), 500).Rows
			if !slices.Equal(slices.Compact(slices.Sorted(slices.Values(drawn))), slices.Sorted(slices.Values(d.Train.Rows))) {
				t.Errorf("%+v: its resamples are not of the other folds", p)
			}
		}
		if slices.Sort(tested); !slices.Equal(tested, data.Range(0, size)) {
			t.Errorf("seed %d: the folds are %v", seed, tested)
		}
	}
}
