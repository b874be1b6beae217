package linalg

import (
	"math/bits"
	"slices"
)

// This file chooses which rows of a sparse matrix share a bundle. That changes no product, since the rest are zeros.

// blockColumns is the width of a block. Most rows of a dense operand that it meets stay in the first-level cache.
const blockColumns = 128

// A support has a bit for each column of a block that is not zero. Unlike an array, it stays in registers.
type support struct{ low, high uint64 }

func (s support) size() int { return bits.OnesCount64(s.low) + bits.OnesCount64(s.high) }

func (s support) union(other support) support { return support{s.low | other.low, s.high | other.high} }

// A candidate is one row of a block, as it waits for its bundle.
type candidate struct {
	support   support
	row, size int32
}

// bundleBlocks takes the marks of a matrix's entries, with so many words for each row, and whole bundles of rows.
// Those after the first so many rows are padding. It lists each block's rows by bundle, and each bundle's support.
func bundleBlocks(marks []uint64, words, rows int, search bool) (order []int32, unions []support) {
	const blockWords = blockColumns / 64
	candidates := make([]candidate, len(marks)/words)
	order = make([]int32, 0, ceilDiv(words, blockWords)*len(candidates))
	unions = make([]support, 0, cap(order)/bundleRows)
	for left := 0; left < words; left += blockWords {
		for row := range candidates {
			s := support{low: marks[row*words+left]}
			if left+1 < words {
				s.high = marks[row*words+left+1]
			}
			candidates[row] = candidate{s, int32(row), int32(s.size())}
		}
		if search {
			bundleAlike(candidates[:rows])
		}
		for at := 0; at < len(candidates); at += bundleRows {
			a, b, c := &candidates[at], &candidates[at+1], &candidates[at+2]
			order = append(order, a.row, b.row, c.row)
			unions = append(unions, a.support.union(b.support).union(c.support))
		}
	}
	return order, unions
}

// searchedRows is how many rows compete for a place in a bundle. More would gain little, since they are far emptier.
const searchedRows = 32

// bundleAlike reorders the rows. Each bundle starts from the fullest row that is left,
// and takes the rows that bring it the fewest zeros.
func bundleAlike(rows []candidate) {
	sortFullestFirst(rows)
	var union support
	for at := 0; at < len(rows) && rows[at].size > 0; at++ {
		if at%bundleRows == 0 {
			union = rows[at].support
			continue
		}
		rest := rows[at:min(len(rows), at+searchedRows)]
		best := bestFit(union, rest)
		member := rest[best]
		copy(rest[1:], rest[:best])
		rest[0] = member
		union = union.union(member.support)
	}
}

// bestFit returns the first of the rows that leaves a bundle with the fewest zeros.
func bestFit(union support, rows []candidate) (best int) {
	fewest := bundleRows*blockColumns + 1
	for i := range rows {
		zeros := bundleRows*union.union(rows[i].support).size() - int(rows[i].size)
		if zeros < fewest {
			best, fewest = i, zeros
		}
	}
	return best
}

// sortFullestFirst counts the rows of each size. Comparing them would take longer than the search that follows.
func sortFullestFirst(rows []candidate) {
	var next [blockColumns + 2]int // by the count of zeros
	for _, row := range rows {
		next[blockColumns-row.size+1]++
	}
	for zeros := range blockColumns {
		next[zeros+1] += next[zeros]
	}
	for _, row := range slices.Clone(rows) {
		rows[next[blockColumns-row.size]] = row
		next[blockColumns-row.size]++
	}
}
