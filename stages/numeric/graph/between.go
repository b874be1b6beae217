package graph

import "github.com/boundlab/boundlab/stages/internal/numeric/mlp"

// Between returns the activations after each dense layer, if the graph is only dense layers with activations between
// them. Otherwise it returns nil. A flatten may come first, since it restores the order in which a row is read.
func (g *Graph) Between() (between [][]mlp.Architecture) {
	for _, n := range g.nodes[1:] {
		var activation mlp.Architecture
		switch layer := n.Float64.(type) {
		case flatten[float64]:
			continue
		case dense[float64]:
			between = append(between, nil)
			continue
		case relu[float64]:
			activation.Activation = mlp.Relu
		case smooth[float64]:
			activation = layer.function
		default:
			return nil
		}
		if between == nil {
			return nil
		}
		between[len(between)-1] = append(between[len(between)-1], activation)
	}
	if between == nil || between[len(between)-1] != nil {
		return nil
	}
	return between
}
