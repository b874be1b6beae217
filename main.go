// Boundlab runs experiments on generalization bounds from a YAML file.
package main

import (
	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/runner/cli"
	"github.com/boundlab/boundlab/stages"
)

func main() { cli.Program{Stages: stages.All(), Experiments: experiments.Files}.Main() }
