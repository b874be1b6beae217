package runner_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages"
)

// This runs a spec from Go. runner.Run would also write the tables and the report.
func Example() {
	cache, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(cache)

	experiment, err := spec.Load("../experiments/sobolev-own-csv.yaml", stages.All(), "sweep.lambda=[1e-6]")
	if err != nil {
		log.Fatal(err)
	}
	result, err := runner.Compute(context.Background(), experiment, runner.Options{Cache: cache})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d failed; with gradients the error is %.2f times as large\n",
		result.Failed, result.Table("verdict").Column("ratio").Number(0))
	// Output: 0 failed; with gradients the error is 0.23 times as large
}
