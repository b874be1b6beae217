package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/boundlab/boundlab/spec"
)

// ChangedInputs names the files that have changed, come or gone since the run whose results are in the folder.
// With Options.Only, it looks just at those behind some stages. A folder of format 1 has no record of them.
func ChangedInputs(ctx context.Context, e *spec.Experiment, options Options) ([]string, error) {
	manifest, err := options.Folder(e).Manifest()
	if err != nil {
		return nil, err
	}
	r, err := newRun(ctx, e, options)
	if err != nil {
		return nil, err
	}
	defer r.abort(nil)
	changed := map[string]bool{}
	for _, s := range r.stages {
		before, recorded := manifest.Inputs[s.Name]
		if !recorded {
			continue
		}
		for index := range r.graph.chosenIn(s.first, s.Jobs) {
			j := r.begin(index)
			r.describe(j)
			if err := r.hashFiles(j); err != nil {
				return nil, err
			}
		}
		now := digests(r.wholeJobs(s), true)
		for _, files := range []map[string]string{before, now} {
			for name := range files {
				if before[name] != now[name] {
					changed[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(changed)), nil
}
