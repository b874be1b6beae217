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
	return []race{
		{"certificate, ten classes:", certify(digits, 60_000, "100")},
		{"certificate, two classes:", certify([]string{"01234", "56789"}, 60_000, "100")},
		{"certificate, 1,000 rows:", certify([]string{"1", "7"}, 1000, "100")},
		{"certificate, width 16:", certify(digits, 60_000, "16")},
		{"certificate, two layers of 200:", certify(digits, 60_000, "200", "200")},
	}
}

// certify races pac_bayes on one core. Each class is a word of digits.
func certify(classes []string, n int, hidden ...string) func(*bench) []lap {
	return func(b *bench) []lap {
		flags := slices.Concat([]string{fmt.Sprint("--n=", n), "--classes"}, classes, []string{"--hidden"}, hidden)
		its := b.script("pacbayes_torch.py", flags...)

		var lists []string
		for _, class := range classes {
			lists = append(lists, "["+strings.Join(strings.Split(class, ""), ", ")+"]")
		}
		spec := b.spec(`datasets:
  digits: {use: mnist, classes: [%s]}
  train: {use: sample, from: digits, n: %d}
models: {net: {use: mlp, hidden: [%s], activation: relu, parameterization: standard, bias: true}}
bounds: {certificate: {use: pac_bayes, model: net, data: train}}`, strings.Join(lists, ", "), n, strings.Join(hidden, ", "))

		const threads = "GOMAXPROCS" // which holds the collector to one core too
		defer func(before string) { must(0, os.Setenv(threads, before)) }(os.Getenv(threads))
		must(0, os.Setenv(threads, "1"))
		process := b.cold(spec, "--jobs=1")
		stage := timing{seconds: b.result("jobs", "seconds").Number(slices.Index(b.result("jobs", "stage").Texts, "certificate"))}

		// Seeds move a certificate by up to 0.01 on 1,000 rows. A looser one than that would be no fair race.
		ours, theirs := b.result("certificate", "error_bound").Number(0), its.field("certificate")
		log.Printf("our certificate is %.4f, and the peer's %.4f", ours, theirs)
		if ours > theirs+0.01 {
			log.Fatal("ours is too loose")
		}
		return []lap{{"the stage", "PyTorch", stage, timing{seconds: its.seconds}}, {"the whole run", "PyTorch", process, its}}
	}
}
