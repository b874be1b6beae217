package model

import (
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
)

// The kernels for kernel_ridge.
var (
	Gaussian = defineKernel(rkhs.Gaussian, "The kernel exp(−r²/2), for r = ‖(x − x′)/length‖.")
	Matern52 = defineKernel(rkhs.Matern52, "The kernel (1 + √5r + 5r²/3)·exp(−√5r), for r = ‖(x − x′)/length‖. "+
		"It suits rougher functions than the Gaussian.")
	Matern72 = defineKernel(rkhs.Matern72, "The kernel (1 + a + 2a²/5 + a³/15)·exp(−a), for a = √7·‖(x − x′)/length‖. "+
		"In smoothness it lies between matern52 and the Gaussian.")
)

// KernelParams are the parameters of a kernel.
type KernelParams struct {
	Length []float64 `param:"length" min:"1e-30" max:"1e30" default:"[1]" doc:"The parameter length, as the spec gives it."`
}

// Check implements registry.Checker.
func (p *KernelParams) Check() error {
	if p.Length != nil && len(p.Length) == 0 {
		return registry.Faultf("length", "give at least one")
	}
	return nil
}

// A Kernel is the value of a kernel's stage.
type Kernel struct {
	rkhs.Kernel
	// DefaultLength says that nobody chose the length with the data in mind.
	DefaultLength bool
}

type kernelRow struct {
	Length string `column:"length" doc:"As given."`
}

func defineKernel(family rkhs.Family, doc string) *registry.Kind {
	about := registry.About{Section: registry.Models, Name: string(family), Quick: true, Doc: doc, Example: "length: 0.7"}
	declare := func(_ *registry.Job, p *KernelParams) (*Kernel, []kernelRow, error) {
		kernel := &Kernel{Kernel: rkhs.Kernel{Family: family, Lengths: p.Length}}
		if p.Length == nil {
			kernel.Lengths = []float64{1}
			kernel.DefaultLength = true
		}
		var lengths []string
		for _, length := range kernel.Lengths {
			lengths = append(lengths, results.Format(length))
		}
		return kernel, []kernelRow{{strings.Join(lengths, ", ")}}, nil
	}
	return registry.DefineValue(about, KernelParams{}, declare)
}
