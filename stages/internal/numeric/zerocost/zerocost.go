// Package zerocost scores a network without data or training, from how random images go through it.
// Start at Score. Draw gives it its random numbers, and naswot.go, synflow.go and moments.go hold the formulas.
package zerocost

import (
	"math"
	"slices"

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
	unusedGradient := make([]float32, len(state))
	rows := draws.Images.Rows
	patterns := newPatterns(rows)
	var entropies, gains []float64

	// Each block's output is the next one's input, so two scratches take turns at holding it.
	var outputMemory [2]linalg.Scratch[float32]
	defer outputMemory[0].Release()
	defer outputMemory[1].Release()
	x := draws.Images
	blocks := allBlocks(network)
	for i, block := range blocks {
		isStem, isHead := i == 0, block == network.Head
		goesBack := !isStem && !isHead
		codes := newCodes(block.ReLUInputs, rows)
		call := graph.BlockCall[float32]{X: x, Gradient: unusedGradient, AtReLU: codes.record}
		outputMemory[i%2].Release()
		call.Y = outputMemory[i%2].Matrix(rows, block.Out.Size())
		var scratch linalg.Scratch[float32]
		if goesBack {
			call.DY = scratch.Matrix(rows, block.Out.Size())
			call.DX = scratch.Matrix(rows, block.In.Size())
			draws.Signs(i, call.DY.Data)
		}
		graph.RunBlock(par, block, state, call)

		patterns.add(par, codes)
		if !isHead {
			entropies = append(entropies, entropy(par, call.Y, block.Out))
		}
		if goesBack {
			gains = append(gains, gain(par, call, block))
		}
		scratch.Release()
		x = call.Y
		progress(float64(i+1) / float64(len(blocks)+1)) // SynFlow counts as one more block.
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

// allBlocks lists the stem, the blocks and the head.
func allBlocks(network *graph.Blocks) []*graph.Block {
	return append(slices.Clone(network.Body), network.Head)
}

// expressivity is the sum of the blocks' entropies.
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
	const floor = 1e-6 // It is AZ-NAS's, and gives a score to a block that passes no gradient.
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

// Bytes estimates the memory that Draw and Score take on a batch.
func Bytes(network *graph.Blocks, rows int) int64 {
	most := 0
	for _, block := range allBlocks(network) {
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
	const copiesOfWeights = 10
	// NASWOT's matrix has a factor, and a copy for its condition number.
	const copiesOfPatterns = 3
	doubles := copiesOfWeights*weights + copiesOfPatterns*rows*rows + network.WithoutBatchNorm.Numbers(1)
	images := rows * network.WithoutBatchNorm.In.Size()
	return linalg.Bytes[float32](most+images) + linalg.Bytes[float64](doubles)
}
