package worker

import (
	"bytes"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// holdings is what a worker has on its device, which need not be sent again.
type holdings struct {
	vetted       bool
	network      any  // the one that it is prepared for
	tangents     bool // it is also prepared for each row's own gradient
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
	p.holdings = holdings{vetted: p.vetted, network: n, places: map[row]int{}}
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
	p.tell("prepare_tangents", arguments{"pass_numbers": n.Room.Pass / size, "held_numbers": n.Room.Gradients / size})
	p.tangents = true
}

func (n *network[T]) setState(p *process, state []T) {
	values := bytesOf(state[:len(n.start)]) // A stored state may go on with the optimizer's.
	if !bytes.Equal(values, p.state) {
		p.tell("set_state", nil, values)
		p.state = append(p.state[:0], values...)
	}
	p.tell("restore", nil)
}

func (n *network[T]) setSlots(p *process, slots []T) {
	values := bytesOf(slots)
	if len(values) == 0 || !bytes.Equal(values, p.slots) {
		p.tell("set_slots", arguments{"count": len(slots) / n.trainable}, values)
	}
}

// pick sends those of the examples that the worker does not have. Augmented ones are kept only until the next pick.
func (n *network[T]) pick(p *process, sets ...data.Examples) (rows picked) {
	width := n.trial.Inputs.Width
	if linalg.Bytes[T](width*len(p.places)) > int64(n.Room.Rows) && !p.holdsAll(sets) {
		clear(p.places)
	}
	next, passing := len(p.places), false
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	features := scratch.Vector(width)
	for _, examples := range sets {
		passing = passing || examples.Augmented() // The rows that stay have the first places.
		first := next
		var missing []int
		for i, index := range examples.Rows {
			place, held := p.places[row{examples.Inputs, index}]
			if !held || examples.Augmented() {
				place = next
				next++
				missing = append(missing, i)
			}
			if !passing {
				p.places[row{examples.Inputs, index}] = place
			}
			rows.Places = append(rows.Places, place)
		}
		rows.Targets = append(rows.Targets, n.targets(examples)...)
		if missing == nil {
			continue
		}
		p.tell("set_rows", arguments{"first": first, "count": len(missing)})
		for _, i := range missing {
			data.Read(examples, i, 1, features)
			_, _ = p.questions.Write(bytesOf(features))
		}
	}
	return rows
}

func (h *holdings) holdsAll(sets []data.Examples) bool {
	for _, examples := range sets {
		for _, index := range examples.Rows {
			if _, held := h.places[row{examples.Inputs, index}]; !held {
				return false
			}
		}
	}
	return true
}
