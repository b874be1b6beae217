package worker

import (
	"bytes"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// contents records what a worker has on its device, which need not be sent again.
type contents struct {
	verified     bool // Pool.Verify has seen what it loaded.
	network      any  // is the one that it is prepared for
	tangents     bool // It is also prepared for each row's own gradient.
	state, slots []byte
	places       map[row]int // in its store of rows
}

// A row names a row of data, whatever its target.
type row struct {
	inputs *data.Inputs
	index  int
}

// picked names the examples of a question, as Store.pick in rows.py takes them.
type picked struct {
	Places  []int     `json:"places"`
	Targets []float64 `json:"targets"`
}

// prepare has the worker build the module in the network's precision.
func (n *network[T]) prepare(p *process) {
	p.contents = contents{verified: p.verified, network: n, places: map[row]int{}}
	n.setTask(p)
	p.tell("prepare", arguments{"double": linalg.Bytes[T](1) == 8, "chunk": n.chunk(), "two_modes": n.TwoModes})
}

// prepareTangents has the worker choose its method at the initial weights, so that all workers choose alike.
func (n *network[T]) prepareTangents(p *process) {
	if p.tangents {
		return
	}
	n.setState(p, n.start)
	size := int(linalg.Bytes[T](1))
	p.tell("prepare_tangents", arguments{"pass_numbers": n.Limits.Pass / size, "held_numbers": n.Limits.Gradients / size})
	p.tangents = true
}

// setState sends a state unless the worker has it. The module is reset to it either way, since a pass may change that.
func (n *network[T]) setState(p *process, state []T) {
	values := bytesOf(state[:len(n.start)]) // A stored state may go on with the optimizer's.
	if !bytes.Equal(values, p.state) {
		p.tell("set_state", nil, values)
		p.state = append(p.state[:0], values...)
	}
	p.tell("restore", nil)
}

// setSlots sends the optimizer's vectors unless the worker has them.
func (n *network[T]) setSlots(p *process, slots []T) {
	values := bytesOf(slots)
	if len(values) == 0 || !bytes.Equal(values, p.slots) {
		p.tell("set_slots", arguments{"count": len(slots) / n.trainable}, values)
	}
}

// pick sends those of the examples that the worker does not have, and returns the places of them all.
// Augmented ones are kept only until the next pick.
func (n *network[T]) pick(p *process, sets ...data.Examples) picked {
	storeIsFull := linalg.Bytes[T](n.trial.Inputs.Width*len(p.places)) > int64(n.Limits.Rows)
	if storeIsFull && !p.holdsAll(sets) {
		clear(p.places)
	}
	var rows picked
	next := len(p.places)
	// The rows that are kept fill the first places, so none is kept from the first augmented set on.
	keep := true
	for _, examples := range sets {
		keep = keep && !examples.Augmented()
		first := next
		var missing []int
		for i, index := range examples.Rows {
			key := row{examples.Inputs, index}
			place, held := p.places[key]
			if !held || examples.Augmented() {
				place = next
				next++
				missing = append(missing, i)
			}
			if keep {
				p.places[key] = place
			}
			rows.Places = append(rows.Places, place)
		}
		rows.Targets = append(rows.Targets, n.targets(examples)...)
		n.sendRows(p, examples, missing, first)
	}
	return rows
}

// sendRows stores the examples at some positions in the worker, at the places from first on.
func (n *network[T]) sendRows(p *process, examples data.Examples, positions []int, first int) {
	if len(positions) == 0 {
		return
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	features := scratch.Vector(n.trial.Inputs.Width)
	p.tell("set_rows", arguments{"first": first, "count": len(positions)})
	for _, i := range positions {
		data.Read(examples, i, 1, features)
		p.write(bytesOf(features))
	}
}

func (c *contents) holdsAll(sets []data.Examples) bool {
	for _, examples := range sets {
		for _, index := range examples.Rows {
			if _, held := c.places[row{examples.Inputs, index}]; !held {
				return false
			}
		}
	}
	return true
}
