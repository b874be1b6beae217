//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// reply ends a script, whose table then has the value of $K.
const reply = `printf 'v\n%s\n' "$K" >"$(sed 's/.*"output":"\([^"]*\)".*/\1/')"` + "\n"

// withCommand makes a desk whose one stage, a, is a command. A file whose content starts with -> is a link.
func withCommand(t *testing.T, settings string, files map[string]string) desk {
	d := newDesk(t, "analyses: {a: {use: command, columns: {v: float}, "+settings+"}}")
	for name, content := range files {
		d.write(name, content)
		must(0, os.Chmod(d.path(name), 0o755))
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			must(0, os.Remove(d.path(name)))
			must(0, os.Symlink(target, d.path(name)))
		}
	}
	return d
}

// call runs the program, which must exit with the given status, and returns all that it printed.
func (d desk) call(status int, args ...string) string {
	d.Helper()
	command := d.command(args...)
	must(0, command.Start())
	_, stderr := d.finish(command, status)
	return fmt.Sprint(command.Stdout) + stderr
}

func (d desk) wantIn(text string, wanted ...string) {
	d.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			d.Errorf("%q is not in\n%s", want, text)
		}
	}
}

func TestACommandFollowsWhatItLoadsOrIsHanded(t *testing.T) {
	type files = map[string]string
	loads := func(path string) string { return "#!/bin/sh\n. ./" + path + "\n" + reply }
	for name, c := range map[string]struct {
		settings, edited string
		files            files
	}{
		"a module":           {"run_with: [sh, p.sh]", "helper.sh", files{"p.sh": loads("helper.sh")}},
		"a module below":     {"run_with: [sh, bin/p.sh]", "bin/a/b/k.py", files{"bin/p.sh": loads("bin/a/b/k.py")}},
		"a script by itself": {"run_with: [./bin/p]", "bin/k.sh", files{"bin/p": loads("bin/k.sh")}},
		"a linked script": {
			"run_with: [sh, bin/p.sh]", "real/k.sh", files{"bin/p.sh": "->../real/p.sh", "real/p.sh": loads("real/k.sh")},
		},
		"a linked module": {
			"run_with: [sh, bin/p.sh]", "real/k.sh", files{"bin/p.sh": loads("bin/lib/k.sh"), "bin/lib": "->../real"},
		},
		"a folder in params": {
			"run_with: [sh, p.sh], params: {a: [data]}", "data/a/k.txt", files{"p.sh": loads("data/a/k.txt")},
		},
		"the spec's folder": {"run_with: [sh, p.sh], params: {a: .}", "k.yaml", files{"p.sh": loads("k.yaml")}},
		"a pattern in params": {
			"run_with: [sh, p.sh], params: {a: 'data/*.txt'}", "data/k.txt", files{"p.sh": loads("data/k.txt")},
		},
		"a folder after =": {"run_with: [sh, p.sh, --data=data]", "data/k.txt", files{"p.sh": loads("data/k.txt")}},
		"a link among files": {
			"run_with: [sh, p.sh], files: [lib]", "real/k.txt", files{
				"p.sh": loads("lib/to/k.txt"), "lib/to": "->../real", "lib/loop": "->.", "lib/nowhere": "->none",
			},
		},
		"a script of sh -c": {
			`run_with: [sh, -c, "sh 'a b/p.sh' 2>err.log"]`, "a b/k.sh", files{"a b/p.sh": loads("'a b/k.sh'")},
		},
		"a hidden one of sh -c": {
			`run_with: [sh, -ec, "true; sh .ci/p.sh"]`, ".ci/k.sh", files{".ci/p.sh": loads(".ci/k.sh")},
		},
		"data of sh -c": {
			`run_with: [sh, -c, "cd sub && sh p.sh k.txt"]`, "sub/k.txt", files{"sub/p.sh": loads("k.txt")},
		},
		"a name made by sh -c": {`run_with: [sh, -c, "sh $(echo p).sh"]`, "k.sh", files{"p.sh": loads("k.sh")}},
	} {
		t.Run(name, func(t *testing.T) {
			d := withCommand(t, c.settings, c.files)
			for _, value := range []string{"1", "2"} {
				d.write(c.edited, "K="+value)
				d.run()
				d.wantIn(d.call(0, "show", "test.yaml", "a", "--csv"), "v\n"+value+"\n")
			}
			d.call(0, "lock", "test.yaml")
			if counts := d.run(); counts.Ran != 0 {
				t.Error("nothing changed, and it ran again")
			}
			d.call(0, "verify", "test.yaml")
			d.write(c.edited, "K=3")
			d.wantIn(d.call(0, "show", "test.yaml", "a"), "have changed since the last run")
		})
	}
}

func TestAnotherProjectGetsItsOwnAnswer(t *testing.T) {
	shared := "--cache=" + t.TempDir()
	for i, value := range []string{"1", "2", "2"} {
		d := withCommand(t, "run_with: [sh, p.sh]",
			map[string]string{"p.sh": ". ./k.sh\n" + reply, "k.sh": "K=" + value})
		if counts := d.run(shared); counts.Cached != i/2 {
			t.Errorf("project %d: got %+v", i, counts)
		}
		d.wantIn(d.call(0, "show", "test.yaml", "a", "--csv"), "v\n"+value+"\n")
	}
}

func TestWhatACommandsKeyLeavesOut(t *testing.T) {
	const script = "K=1; echo $$ >>log.txt; echo $$ >scratch.$$.npy; echo $$ >>log\n" + reply
	d := withCommand(t, "run_with: [sh, p.sh], params: {a: lib, b: out, c: /, d: .scratch}",
		map[string]string{"p.sh": script, "lib/k.txt": ""})
	d.run()
	d.call(0, "lock", "test.yaml")
	d.run("--cache=lib/other-cache", "--out=lib/other-out")
	for _, name := range []string{"test.yaml", "test.lock"} {
		d.write("lib/"+name, string(must(os.ReadFile(d.path(name)))))
	}
	for _, name := range []string{
		".git/hook.sh", ".scratch/a", "lib/.hidden/a", "lib/__pycache__/a.pyc", "node_modules/a.js",
		"venv/pyvenv.cfg", "venv/bin/a.py", "lib/env/conda-meta/a", "lib/env/a",
	} {
		d.write(name, "new")
	}
	if counts := d.run(); counts.Ran != 0 {
		t.Error(d.call(0, "show", "test.yaml", "jobs"), counts)
	}
}

// runsUntilCached counts the runs that compute something, and gives up at six.
func (d desk) runsUntilCached(args ...string) (runs int) {
	for runs < 6 && d.run(args...).Ran > 0 {
		runs++
	}
	return runs
}

func TestScratchInANamedPlaceStopsCounting(t *testing.T) {
	for name, c := range map[string]struct{ settings, writes string }{
		"the same content":       {"run_with: [sh, p.sh], params: work", "echo same >work/scratch"},
		"other content":          {"run_with: [sh, p.sh], params: work", "echo $$ >work/scratch"},
		"numbered files":         {"run_with: [sh, p.sh, work]", "echo $$ >work/scratch-$$.txt"},
		"a folder in files":      {"run_with: [sh, p.sh], files: work", "echo $$ >>work/log"},
		"a log in params":        {"run_with: [sh, p.sh], params: [work/k.txt, work/log]", "echo $$ >>work/log"},
		"a log after a flag":     {"run_with: [sh, p.sh, work/k.txt, --log=work/log]", "echo $$ >>work/log"},
		"a folder that it makes": {"run_with: [sh, p.sh], params: [work/k.txt, made]", "mkdir -p made; echo $$ >made/log"},
		"a sweep":                {"run_with: [sh, p.sh, work, $k]", "echo $$ >work/$2.log"},
	} {
		t.Run(name, func(t *testing.T) {
			script := ". ./work/k.txt; " + c.writes + "\n" + reply
			d := withCommand(t, c.settings, map[string]string{"p.sh": script, "work/k.txt": ""})
			var sweep []string
			if strings.Contains(c.settings, "$k") {
				sweep = []string{"--set=sweep.k=[a, b, c]"}
			}
			for i, value := range []string{"1", "2"} {
				d.write("work/k.txt", "K="+value)
				if runs := d.runsUntilCached(sweep...); runs != 3-i {
					t.Errorf("with K=%s, %d runs computed it", value, runs)
				}
				d.wantIn(d.call(0, append([]string{"show", "test.yaml", "a", "--csv"}, sweep...)...), value+"\n")
			}
			d.call(0, append([]string{"lock", "test.yaml"}, sweep...)...)
			d.call(0, append([]string{"verify", "test.yaml"}, sweep...)...)
		})
	}
}

func TestTwoStagesShareAFolderOfScratch(t *testing.T) {
	script := "K=1; echo $$ >work/$1.log\n" + reply
	d := withCommand(t, "run_with: [sh, p.sh, a], params: work", map[string]string{"p.sh": script, "work/k.txt": ""})
	other := "--set=analyses.b={use: command, columns: {v: float}, run_with: [sh, p.sh, b, %d], params: work}"
	for version := range 2 {
		if runs := d.runsUntilCached(fmt.Sprintf(other, version)); runs == 6 {
			t.Errorf("version %d of the second stage reruns for ever", version)
		}
	}
}

func TestScratchHidesNoInput(t *testing.T) {
	// The file meanwhile stands in for someone who changes the folder after the script has read it.
	const script = "K=$(cat work/*.txt | wc -l); echo $$ >work/scratch.txt; " +
		"[ -e meanwhile ] && sh meanwhile; rm -f meanwhile\n"
	d := withCommand(t, "run_with: [sh, p.sh], params: work",
		map[string]string{"p.sh": script + reply, "work/a.txt": "\n"})
	want := func(lines string) {
		t.Helper()
		d.run()
		d.wantIn(d.call(0, "show", "test.yaml", "a", "--csv"), "v\n"+lines+"\n")
		if d.runsUntilCached() > 3 {
			t.Error("it reruns for ever")
		}
	}
	d.runsUntilCached()
	want("2")
	for i, edit := range []string{"echo >>work/a.txt", "echo >work/b.txt", "echo >>work/a.txt"} {
		d.write("meanwhile", edit)
		d.run("--force=a")
		want(fmt.Sprint(3 + i))
	}
	d.write("work/scratch.txt", "\n\n\n")
	want("7")
}

// The script stands in for someone who edits an input during every run, at first to no effect.
func TestAFileThatWasThereBeforeIsNeverScratch(t *testing.T) {
	for _, name := range []string{"work/k1.txt", "work/k$(wc -l <runs | tr -d ' ')0.txt"} {
		script := "K=$(grep -l xxx work/* | wc -l); printf x >>runs; echo >>runs; " +
			"tr -d '\\n' <runs >" + name + "\n" + reply
		d := withCommand(t, "run_with: [sh, p.sh], params: work", map[string]string{"p.sh": script, "work/k1.txt": ""})
		for _, want := range []string{"0", "0", "0", "1"} {
			d.wantIn(d.call(0, "run", "test.yaml"), "changed during the run")
			d.wantIn(d.call(0, "show", "test.yaml", "a", "--csv"), "v\n"+want+"\n")
		}
	}
}

func TestAScriptThatReadsWhatItLeftAlwaysRuns(t *testing.T) {
	script := "echo >>work/count; K=$(wc -l <work/count)\n" + reply
	d := withCommand(t, "run_with: [sh, p.sh], params: work", map[string]string{"p.sh": script, "work/k.txt": ""})
	if runs := d.runsUntilCached(); runs != 6 {
		t.Errorf("its answer was served after %d runs", runs)
	}
}

// The script stands in for someone who edits a file just before it is read, and who may undo that before the job ends.
func TestAFileEditedUnderACommandIsNeverServed(t *testing.T) {
	for _, undo := range []string{"", "echo K=1 >$0.k"} {
		for file, status := range map[string]int{"data/k.txt": 0, "k.sh": 0, "named.txt": 0, "argument.txt": 1} {
			script := strings.ReplaceAll("[ -e once ] || echo K=2 >$0.k\ntouch once; . ./$0.k\n"+undo+"\n",
				"$0.k", file) + reply
			d := withCommand(t, "run_with: [sh, p.sh, argument.txt], params: [data, named.txt]",
				map[string]string{"p.sh": script, file: "K=1\n"})
			d.finish(d.start(), status)
			d.write(file, "K=1\n")
			d.write("once", "")
			if status == 0 || undo == "" {
				d.run()
				d.wantIn(d.call(0, "show", "test.yaml", "a", "--csv"), "v\n1\n")
			}
		}
	}
}

func TestASweepMixesNoTwoVersionsOfAModule(t *testing.T) {
	d := withCommand(t, "run_with: [sh, p.sh, $k]",
		map[string]string{"p.sh": ". ./k.sh; echo K=2 >k.sh\n" + reply, "k.sh": "K=1"})
	d.wantIn(d.call(1, "run", "test.yaml", "--set=sweep.k=[1, 2]", "--jobs=1"), "k.sh changed during the run")
}

func TestForceLosesNothing(t *testing.T) {
	d := withCommand(t, "run_with: [sh, p.sh]",
		map[string]string{"p.sh": "K=1; [ -e fail ] && exit 3; [ -e hang ] && touch hung && sleep 600\n" + reply})
	d.run()
	d.write("hang", "")
	forced := d.start("--force=a")
	d.await("the forced job", func() bool { _, err := os.Stat(d.path("hung")); return err == nil })
	must(0, forced.Process.Signal(os.Interrupt))
	d.finish(forced, 130)
	d.write("fail", "")
	d.finish(d.start("--force=a"), 1)
	if counts := d.run(); counts.Cached != 1 {
		t.Errorf("got %+v", counts)
	}
}

func TestVerifySeesSmallRows(t *testing.T) {
	d := withCommand(t, "run_with: [sh, p.sh]",
		map[string]string{"p.sh": "K=$(echo 1e10; cat rows)\n" + reply, "rows": "1\n2\n3"})
	d.call(0, "lock", "test.yaml")
	d.call(0, "verify", "test.yaml")
	d.write("rows", "1\n2.1\n3")
	d.wantIn(d.call(1, "verify", "test.yaml"), "a: v: its smaller rows differ")
}
