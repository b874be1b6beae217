// Package zerocost scores a network without data or training, from how random signals go through it. Start at Score.
package zerocost

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Scores are NaN or infinite where they are not defined.
type Scores struct {
	NASWOT  float64 // Mellor et al. (2021)
	SynFlow float64 // Tanaka et al. (2020)
	// These three are those of AZ-NAS (Lee and Ham, 2024).
	Expressivity, Progressivity, Trainability float64

	MultiplyAdds int
	// ShortestPath is the fewest convolutions and poolings on any path through the blocks, the stem aside.
	ShortestPath float64
}

// Score takes one batch through each block and back, and then through the head.
func Score(par linalg.Parallel, network *graph.Blocks, draws Draws, progress func(share float64)) Scores {
	state := graph.StateOf[float32](network.Graph(), draws.Weights)
	unread := make([]float32, len(state))
	patterns := newPatterns(draws.Images.Rows)
	var entropies, gains []float64

	// Each block's output is the next one's input, so two scratches take turns at holding it.
	var held [2]linalg.Scratch[float32]
	defer held[0].Release()
	defer held[1].Release()
	x := draws.Images
	for i, block := range stretches(network) {
		var scratch linalg.Scratch[float32]
		held[i%2].Release()
		s := graph.BlockCall[float32]{X: x, Y: held[i%2].Matrix(x.Rows, block.Out.Size()), Gradient: unread}
		isStem, isHead := i == 0, block == network.Head
		if !isStem && !isHead {
			s.DY = scratch.Matrix(x.Rows, block.Out.Size())
			s.DX = scratch.Matrix(x.Rows, block.In.Size())
			draws.Signs(i, s.DY.Data)
		}
		codes := newCodes(block.ReLUInputs, x.Rows)
		s.AtReLU = codes.record
		graph.RunBlock(par, block, state, s)

		patterns.add(par, codes)
		if !isHead {
			entropies = append(entropies, entropy(par, s.Y, block.Out))
		}
		if s.DY.Rows > 0 {
			gains = append(gains, gain(par, s, block))
		}
		scratch.Release()
		x = s.Y
		progress(float64(i+1) / float64(len(network.Body)+2))
	}
	return Scores{
		NASWOT:        patterns.logDeterminant(),
		SynFlow:       synFlow(par, network, draws.Weights),
		Expressivity:  expressivity(entropies),
		Progressivity: progressivity(entropies),
		Trainability:  trainability(gains),
		MultiplyAdds:  multiplyAdds(network),
		ShortestPath:  shortestPath(network),
	}
}

// stretches lists the stem, the blocks and the head.
func stretches(network *graph.Blocks) []*graph.Block {
	return append(network.Body[:len(network.Body):len(network.Body)], network.Head)
}

func expressivity(entropies []float64) float64 {
	if len(entropies) == 0 {
		return math.NaN()
	}
	return floats.Sum(entropies)
}

// progressivity is the least rise in entropy from one block to the next.
func progressivity(entropies []float64) float64 {
	if len(entropies) < 2 {
		return math.NaN()
	}
	least := math.Inf(1)
	for i, after := range entropies[1:] {
		least = min(least, after-entropies[i])
	}
	return least
}

// trainability is the mean of 2 − s − 1/s over the blocks' gains s. It is largest, at zero, where all are 1.
func trainability(gains []float64) float64 {
	const floor = 1e-6 // as in AZ-NAS, so that a block which passes no gradient has a score
	terms := make([]float64, len(gains))
	for i, s := range gains {
		terms[i] = 2 - s - 1/(s+floor)
	}
	return stat.Mean(terms, nil)
}

func multiplyAdds(network *graph.Blocks) (count int) {
	for _, layer := range network.LinearLayers() {
		count += layer.Outputs * layer.FanIn
	}
	return count
}

func shortestPath(network *graph.Blocks) (layers float64) {
	if len(network.Body) == 0 {
		return math.NaN()
	}
	for _, block := range network.Body[1:] {
		layers += block.ShortestPath
	}
	return layers
}

// Bytes estimates the memory that Draw and Score take, for a batch of so many rows.
func Bytes(network *graph.Blocks, rows int) int64 {
	most := 0
	for _, block := range stretches(network) {
		numbers := block.Numbers(rows) + 2*rows*(block.In.Size()+block.Out.Size())
		if block != network.Head {
			numbers += momentNumbers(block, rows)
		}
		most = max(most, numbers)
	}
	weights := 0
	for _, array := range network.Graph().Arrays() {
		weights += array.Size()
	}
	// The weights are held as lists, states and gradients, and packed for the way forwards and back.
	const copiesOfWeights, copiesOfPatterns = 10, 3
	doubles := copiesOfWeights*weights + copiesOfPatterns*rows*rows + network.WithoutBatchNorm.Numbers(1)
	return linalg.Bytes[float32](most+rows*network.WithoutBatchNorm.In.Size()) + linalg.Bytes[float64](doubles)
}
