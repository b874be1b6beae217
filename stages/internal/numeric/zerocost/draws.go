package zerocost

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Draws are all that is random in the scores. Images and signs are stored by row, column and then channel.
type Draws struct {
	Weights []float64 // as a list
	Images  linalg.Matrix[float32]
	seed    int
}

// Draw returns Kaiming-normal weights by fan-in, and standard normal images. All else starts as in PyTorch.
// Networks of one input get the same images, so that they are compared on equal terms.
func Draw(network *graph.Blocks, rows, seed int) Draws {
	rng := data.Random("zero_cost weights", seed, 0)
	d := Draws{Weights: network.Graph().Draw(rng), seed: seed}
	for _, layer := range network.LinearLayers() {
		deviation := math.Sqrt(2 / float64(layer.FanIn))
		for i := layer.From; i < layer.To; i++ {
			d.Weights[i] = deviation * rng.NormFloat64()
		}
	}
	rng = data.Random("zero_cost images", seed, 0)
	d.Images = linalg.New[float32](rows, network.WithoutBatchNorm.In.Size())
	for i := range d.Images.Data {
		d.Images.Data[i] = float32(rng.NormFloat64())
	}
	return d
}

// signsOfByte spells out each byte's bits as ±1, since there are millions of signs to draw.
var signsOfByte = func() (table [256][8]float32) {
	for b := range table {
		for bit := range table[b] {
			table[b][bit] = float32(b>>bit&1*2 - 1)
		}
	}
	return table
}()

// Signs writes the ±1 values that are sent back through a block, counted from the stem as 0.
func (d Draws) Signs(block int, signs []float32) {
	rng := data.Random("zero_cost signs", d.seed, block)
	for run := range slices.Chunk(signs, wordBits) {
		bits := rng.Uint64()
		for ; len(run) >= 8; run = run[8:] {
			*(*[8]float32)(run) = signsOfByte[uint8(bits)]
			bits >>= 8
		}
		copy(run, signsOfByte[uint8(bits)][:])
	}
}
