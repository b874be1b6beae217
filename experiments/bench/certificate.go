//go:build unix

package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

func certificateRaces() []race {
	digits := strings.Split("0123456789", "")
	usual, deep := []string{"100"}, []string{"200", "200"}
	return []race{
		{"certificate, ten classes:", certify(digits, 60_000, usual)},
		{"certificate, two classes:", certify([]string{"01234", "56789"}, 60_000, usual)},
		{"certificate, 1,000 rows:", certify([]string{"1", "7"}, 1000, usual)},
		{"certificate, width 16:", certify(digits, 60_000, []string{"16"})},
		{"certificate, two layers of 200:", certify(digits, 60_000, deep)},
		{"certificate, the same at the peer's 10 epochs:", certify(digits, 60_000, deep, "bounds.sure.epochs=10")},
	}
}

const certificateSpec = `datasets:
  digits: {use: mnist, classes: [%s]}
  train: {use: sample, from: digits, n: %d}
models: {net: {use: mlp, hidden: [%s], activation: relu, parameterization: standard, bias: true}}
bounds: {sure: {use: pac_bayes, model: net, data: train}}`

// seedScatter is how far seeds move a certificate on 1,000 rows. One that is looser by more would be no fair race.
const seedScatter = 0.01

// certify races pac_bayes on one core. Each class is a word of digits.
func certify(classes []string, n int, hidden []string, overrides ...string) func(*bench) {
	return func(b *bench) {
		flags := slices.Concat([]string{fmt.Sprint("--n=", n), "--classes"}, classes, []string{"--hidden"}, hidden)
		its := b.script("pacbayes_torch.py", flags...)

		var lists []string
		for _, class := range classes {
			digits := strings.Split(class, "")
			lists = append(lists, "["+strings.Join(digits, ", ")+"]")
		}
		spec := b.spec(certificateSpec, strings.Join(lists, ", "), n, strings.Join(hidden, ", "))
		restore := setenv("GOMAXPROCS", "1") // It holds the collector to one core too.
		defer restore()
		ours := b.cold(spec, append([]string{"--jobs=1"}, overrides...)...)

		ourBound, itsBound := b.result("sure", "error_bound").Number(0), its.field("certificate")
		log.Printf("our certificate is %.4f, and the peer's %.4f", ourBound, itsBound)
		if ourBound > itsBound+seedScatter {
			failf("ours is too loose")
		}
		b.report(lap{"the stage", "PyTorch", timing{seconds: b.jobSeconds("sure")}, its.timeOnly()})
		b.report(lap{"the whole run", "PyTorch", ours, its})
	}
}
