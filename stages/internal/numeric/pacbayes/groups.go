package pacbayes

import (
	"cmp"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// On MNIST, a deviation for each weight gives a bound only 0.001 lower than so many groups, in thrice the time.
	mostGroups = 32
	// groupRounds counts the rounds of k-means.
	groupRounds = 8
)

// groupInputs groups the columns of x that are about as large as each other in each class, since their weights
// want about the same deviations. It returns each column's group, and each group's size.
func groupInputs(x matrix, rows data.Examples) (groups, members []int) {
	if x.Cols <= mostGroups {
		return data.Range(0, x.Cols), slices.Repeat([]int{1}, x.Cols)
	}
	byClass := linalg.New[float32](rows.Classes, x.Cols)
	for i, class := range rows.Targets {
		linalg.MulAdd(byClass.Row(int(class)), x.Row(i), x.Row(i), 0)
	}
	profiles := byClass.T().Clone()
	for i, square := range profiles.Data {
		profiles.Data[i] = float32(math.Sqrt(float64(square)))
	}

	// The groups start as equal runs of the inputs, from the smallest up.
	bySize := data.Range(0, x.Cols)
	slices.SortStableFunc(bySize, func(a, b int) int {
		return cmp.Compare(linalg.Norm(profiles.Row(a)), linalg.Norm(profiles.Row(b)))
	})
	groups = make([]int, x.Cols)
	for rank, j := range bySize {
		groups[j] = rank * mostGroups / x.Cols
	}
	for range groupRounds {
		regroup(profiles, groups)
	}
	return groups, countMembers(groups)
}

// regroup moves each point to the group whose centre is nearest.
func regroup(points matrix, groups []int) {
	centres := linalg.New[float32](mostGroups, points.Cols)
	members := countMembers(groups)
	for j, group := range groups {
		linalg.Axpy(centres.Row(group), points.Row(j), 1/float32(members[group]))
	}
	for j := range groups {
		nearest := math.Inf(1)
		for group := range mostGroups {
			distance := linalg.Manhattan(points.Row(j), centres.Row(group))
			if distance < nearest {
				groups[j], nearest = group, distance
			}
		}
	}
}

func countMembers(groups []int) []int {
	members := make([]int, mostGroups)
	for _, group := range groups {
		members[group]++
	}
	return members
}
