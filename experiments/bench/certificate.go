//go:build unix

package main

import (
	"fmt"
	"log"
	"os"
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

// certify races pac_bayes on one core. Each class is a word of digits.
func certify(classes []string, n int, hidden []string, overrides ...string) func(*bench) []lap {
	return func(b *bench) []lap {
		flags := slices.Concat([]string{fmt.Sprint("--n=", n), "--classes"}, classes, []string{"--hidden"}, hidden)
		its := b.script("pacbayes_torch.py", flags...)

		var lists []string
		for _, class := range classes {
			lists = append(lists, "["+strings.Join(strings.Split(class, ""), ", ")+"]")
		}
		spec := b.spec(certificateSpec, strings.Join(lists, ", "), n, strings.Join(hidden, ", "))

		const threads = "GOMAXPROCS" // It holds the collector to one core too.
		defer func(before string) { must(0, os.Setenv(threads, before)) }(os.Getenv(threads))
		must(0, os.Setenv(threads, "1"))
		process := b.cold(spec, append([]string{"--jobs=1"}, overrides...)...)
		job := slices.Index(b.result("jobs", "stage").Texts, "sure")
		stage := timing{seconds: b.result("jobs", "seconds").Number(job)}

		// Seeds move a certificate by up to 0.01 on 1,000 rows. A looser one than that would be no fair race.
		ours, theirs := b.result("sure", "error_bound").Number(0), its.field("certificate")
		log.Printf("our certificate is %.4f, and the peer's %.4f", ours, theirs)
		if ours > theirs+0.01 {
			log.Fatal("ours is too loose")
		}
		return []lap{
			{"the stage", "PyTorch", stage, timing{seconds: its.seconds}},
			{"the whole run", "PyTorch", process, its},
		}
	}
}
