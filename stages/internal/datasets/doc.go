// Package datasets holds the stages that give examples to learn from. Their value is in package dataset.
//
// Each stage starts in the file of its name: function.go, which is the simplest, sample.go, mnist.go, cifar.go and
// table.go. A table goes through these steps, which read.go calls in turn:
//
//   - roles.go and gradients.go check the parameters that say what the columns are.
//   - layout.go finds those columns in a file, whose cells package sheet reads.
//   - rows.go reads them, and gaps.go deals with the empty ones.
//   - vocabulary.go and codes.go turn labels and categories into numbers.
package datasets
