package runner

import (
	"iter"
	"slices"
	"sort"

	"github.com/boundlab/boundlab/spec"
)

// A graph numbers an experiment's jobs stage by stage, and says which need which.
// A sweep may have millions, so it holds only a few numbers for each.
type graph struct {
	declared []*spec.Stage
	firsts   map[*spec.Stage]int // the index of each stage's first job
	size     int                 // counts the chosen jobs

	// These have an entry for each job. Only the chosen ones count in them.
	chosen  []bool
	waiting []int32 // its needs that have not finished
	takers  []int32 // the links that lead to it
	// dependants lists the jobs that need each job. Each job's start at its entry of dependantStarts.
	dependants, dependantStarts []int32
}

// newGraph connects the jobs that are wanted, and all that those need.
func newGraph(e *spec.Experiment, wanted func(stage *spec.Stage, index int) bool) *graph {
	g := &graph{declared: e.Stages, firsts: map[*spec.Stage]int{}}
	count := 0
	for _, s := range e.Stages {
		g.firsts[s] = count
		count += s.Jobs
	}
	g.chosen = make([]bool, count)
	g.waiting, g.takers = make([]int32, count), make([]int32, count)
	g.dependantStarts = make([]int32, count+1)
	// Jobs come after their needs, so one pass backwards finds all that the wanted ones need.
	for index := count - 1; index >= 0; index-- {
		if g.dependantStarts[index] > 0 || wanted(g.place(index).Stage, index) {
			g.choose(index)
		}
	}
	g.listDependants()
	return g
}

// choose counts a job's edges. Until listDependants, dependantStarts holds their counts.
func (g *graph) choose(index int) {
	g.chosen[index] = true
	g.size++
	for need := range g.needs(index) {
		g.waiting[index]++
		g.dependantStarts[need]++
	}
	for input := range g.inputs(index) {
		g.takers[input]++
	}
}

// listDependants fills each job's list from its end, which puts the last job first.
func (g *graph) listDependants() {
	for index := range g.chosen {
		g.dependantStarts[index+1] += g.dependantStarts[index]
	}
	g.dependants = make([]int32, g.dependantStarts[len(g.chosen)])
	for index := range g.chosenIn(0, len(g.chosen)) {
		for need := range g.needs(index) {
			g.dependantStarts[need]--
			g.dependants[g.dependantStarts[need]] = int32(index)
		}
	}
}

func (g *graph) dependantsOf(index int) []int32 {
	return g.dependants[g.dependantStarts[index]:g.dependantStarts[index+1]]
}

func (g *graph) place(index int) spec.Place {
	after := sort.Search(len(g.declared), func(i int) bool { return g.firsts[g.declared[i]] > index })
	s := g.declared[after-1]
	return spec.Place{Stage: s, Index: index - g.firsts[s]}
}

// chosenIn yields the chosen jobs among so many, from some first one on.
func (g *graph) chosenIn(first, count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for index := first; index < first+count; index++ {
			if g.chosen[index] && !yield(index) {
				return
			}
		}
	}
}

// inputs yields the jobs whose values a job takes, one for each of its links.
func (g *graph) inputs(index int) iter.Seq[int] {
	return func(yield func(int) bool) {
		place := g.place(index)
		for _, input := range place.Stage.Inputs(place.Index) {
			if !yield(g.firsts[input.Stage] + input.Index) {
				return
			}
		}
	}
}

// needs yields a job's inputs, and then the jobs behind the tables that it reads.
func (g *graph) needs(index int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for input := range g.inputs(index) {
			if !yield(input) {
				return
			}
		}
		for _, s := range g.place(index).Stage.Reads {
			for row := range s.Jobs {
				if !yield(g.firsts[s] + row) {
					return
				}
			}
		}
	}
}

// firstJobs returns the jobs that need no other, in the reverse of the order in which the last jobs need them.
// Taken from the end, a sweep's cells are then finished one after another, and not all begun before any is.
func (g *graph) firstJobs() (first []int32) {
	seen := make([]bool, len(g.chosen))
	var visit func(index int)
	visit = func(index int) {
		if seen[index] {
			return
		}
		seen[index] = true
		if g.waiting[index] == 0 {
			first = append(first, int32(index))
		}
		for need := range g.needs(index) {
			visit(need)
		}
	}
	for index := range g.chosenIn(0, len(g.chosen)) {
		if len(g.dependantsOf(index)) == 0 {
			visit(index)
		}
	}
	slices.Reverse(first)
	return first
}
