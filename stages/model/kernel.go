package model

import (
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/rkhs"
)

// Gaussian and Matern52 declare kernels for kernel_ridge.
var (
	Gaussian = defineKernel("gaussian", "The kernel exp(−r²/2), for r = ‖(x − x′)/length‖.", false)
	Matern52 = defineKernel("matern52", "The kernel (1 + √5r + 5r²/3)·exp(−√5r), for r = ‖(x − x′)/length‖. It suits rougher functions than the Gaussian.", true)
)

// KernelParams are the parameters of a kernel.
type KernelParams struct {
	Length []float64 `param:"length" min:"1e-30" max:"1e30" doc:"One length, or one for each feature."`
}

// Check implements registry.Checker.
func (p *KernelParams) Check() error {
	if len(p.Length) == 0 {
		return registry.Faultf("length", "give at least one")
	}
	return nil
}

type kernelRow struct {
	Length string `column:"length" doc:"As given."`
}

func defineKernel(name, doc string, matern bool) *registry.Kind {
	return registry.DefineValue(registry.About{Section: registry.Models, Name: name, Quick: true, Doc: doc, Example: "length: 0.7"}, KernelParams{Length: []float64{1}},
		func(_ *registry.Job, p *KernelParams) (*rkhs.Kernel, []kernelRow, error) {
			lengths := make([]string, len(p.Length))
			for i, length := range p.Length {
				lengths[i] = results.Format(length)
			}
			return &rkhs.Kernel{Matern: matern, Lengths: p.Length}, []kernelRow{{strings.Join(lengths, ", ")}}, nil
		})
}
