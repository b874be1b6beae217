//go:build unix

package main

import (
	"bytes"
	"cmp"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// python has pandas, DuckDB, Polars and safetensors. Without it, what needs them is skipped.
var python = os.Getenv("BOUNDLAB_TEST_PYTHON")

// A shell runs commands in an empty folder, with a cache of its own.
type shell struct {
	*testing.T
	dir, home string
}

func newShell(t *testing.T) shell { return shell{t, t.TempDir(), t.TempDir()} }

func (s shell) run(name string, args ...string) string {
	s.Helper()
	command := exec.Command(name, args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), "BOUNDLAB_CACHE="+s.home,
		"BOUNDLAB_REMOTE=", "GORACE=atexit_sleep_ms=0")
	if python != "" {
		command.Env = append(command.Env, "PATH="+filepath.Dir(must(exec.LookPath("boundlab")))+":"+filepath.Dir(python)+":"+os.Getenv("PATH"))
	}
	output, err := command.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// A block is fenced code, with the file name that the line before it ends in, if any.
var block = regexp.MustCompile("(?s)(?:`([\\w.-]+)`:\n\n)?```(\\w+)\n(.*?)```")

// The pages' named blocks are saved, and their sh, python and sql blocks are run in order. Each line of a text block
// must be in the output of the block before. Console blocks, which need a network or take long, are not run.
func TestThePagesWork(t *testing.T) {
	for _, page := range must(filepath.Glob("docs/*.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			s, output := newShell(t), ""
			if name := filepath.Base(page); name == "networks.md" || name == "certificates.md" {
				s = needPython(t)
			}
			for _, b := range block.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
				file, language, code := b[1], b[2], b[3]
				for _, program := range []string{"python3", "awk"} {
					if _, absent := exec.LookPath(program); absent != nil && strings.Contains(code, program) {
						t.Skipf("the rest needs %s", program)
					}
				}
				switch {
				case strings.Contains(file, "."):
					must(0, os.WriteFile(filepath.Join(s.dir, file), []byte(code), 0o666))
				case language == "sh" && strings.Contains(code, "--on slurm") && os.Getenv("BOUNDLAB_TEST_SLURM") == "":
					t.Skip("the rest needs .ci/with-slurm")
				case language == "sh":
					output = s.run("sh", "-ec", code)
				case language == "text":
					for line := range strings.Lines(code) {
						if !strings.Contains(output, strings.TrimSpace(line)) {
							t.Errorf("the page shows %q, and the output is\n%s", line, output)
						}
					}
				case language == "python" && python != "":
					s.run(python, "-c", code)
				case language == "sql" && python != "":
					s.run(python, "-c", "import duckdb, sys; assert duckdb.sql(sys.argv[1]).fetchall()", code)
				}
			}
		})
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`(?:\]\(|src=")([\w./-]*)(?:#([\w-]+))?[)"]`)
	for _, page := range append(must(filepath.Glob("docs/*.md")), "README.md", "CHANGELOG.md") {
		for _, link := range links.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))), link[2]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

// withGoPlugin gives a shell whose folder is a module with the example of a Go bound.
func withGoPlugin(t *testing.T, example string) (s shell, root string) {
	return withGoModule(t, "docs/examples/"+example)
}

// withGoModule gives a shell whose folder is a copy of another, as a module that uses this checkout.
func withGoModule(t *testing.T, folder string) (s shell, root string) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	s, root = newShell(t), must(os.Getwd())
	must(0, os.CopyFS(s.dir, os.DirFS(folder)))
	s.run("cp", root+"/go.mod", root+"/go.sum", ".") // so that no version needs looking up
	s.run("go", "mod", "edit", "-module=example.com/mylab", "-require="+module[:len(module)-1]+"@v0.0.0",
		"-replace="+module[:len(module)-1]+"="+root)
	return s, root
}

// The built-in command runs a method of the plugin's model, which has no field that could show the change.
func TestAGoPluginsModelIsKeyedByItsCode(t *testing.T) {
	s, _ := withGoPlugin(t, "go-bound")
	files := map[string]string{
		"main.go": `package main
import ("` + module + `registry"; "` + module + `runner/cli"; "` + module + `stages")
type model struct{}
func (model) MarshalJSON() ([]byte, error) { return []byte("VALUE"), nil }
var own = registry.DefineValue(registry.About{Section: registry.Models, Name: "own"}, struct{}{},
	func(*registry.Job, *struct{}) (*model, []struct{}, error) { return &model{}, nil, nil })
func main() { cli.Program{Stages: stages.All().With(own)}.Main() }`,
		"s.yaml": "version: 1\nmodels: {net: {use: own}}\n" +
			"bounds: {b: {use: command, run_with: [sh, p/p.sh], inputs: [net], columns: {v: int}}}",
		"p/p.sh": `set -- $(sed 's/.*"net":\([0-9]*\).*"output":"\([^"]*\)".*/\1 \2/'); printf 'v\n%s\n' $1 >$2`,
	}
	must(0, os.Mkdir(filepath.Join(s.dir, "p"), 0o777))
	for _, value := range []string{"1", "2"} {
		for name, content := range files {
			must(0, os.WriteFile(filepath.Join(s.dir, name), []byte(strings.ReplaceAll(content, "VALUE", value)), 0o666))
		}
		s.run("go", "build", "-o", "mylab", ".")
		s.run("./mylab", "run", "s.yaml")
		if got := s.run("./mylab", "show", "s.yaml", "b", "--csv"); got != "v\n"+value+"\n" {
			t.Errorf("the model gives %s, and the table is %q", value, got)
		}
	}
}

func TestTheGoPlugin(t *testing.T) {
	s, root := withGoPlugin(t, "go-bound")
	s.run("go", "build", "-o", "mylab", ".")
	for _, c := range [][2]string{
		{"./mylab run distance.yaml", "moved (distance)"},
		{"./mylab run distance.yaml", "moved is a score"},
		{"./mylab run distance.yaml --json", `"ran":0`},
		// built-in stages share the cache across programs
		{`go run -C "$0" . run "$PWD/distance.yaml" --out "$PWD/plain" --set bounds=null --json`, `"ran":0`},
		{"! ./mylab check distance.yaml --set bounds.moved.power=0.5", "must be at least 1"},
		{"./mylab schema", "The p of the p-norm."},
		{"./mylab stages distance", "default 2"},
		{
			`sed -i.old 's/Section:/Standing: registry.Estimate, &/' main.go && go build -o mylab . && ./mylab run distance.yaml`, "moved is an estimate",
		},
		{"./mylab show distance.yaml jobs --csv | grep ,ran, | cut -d, -f1 | xargs echo only", "only moved\n"},
	} {
		if output := s.run("sh", "-c", c[0], root); !strings.Contains(output, c[1]) {
			t.Errorf("%s: got %s", c[0], output)
		}
	}
}

// The solver runs first, so the bound finds the plugin's model or optimizer through the cache.
func TestThePluginsThatAddAModelAndAnOptimizer(t *testing.T) {
	for _, folder := range must(filepath.Glob("docs/examples/go-[mo]*")) {
		s, _ := withGoPlugin(t, filepath.Base(folder))
		s.run("go", "build", "-o", "mylab", ".")
		spec := filepath.Base(must(filepath.Glob(folder + "/*.yaml"))[0])
		s.run("./mylab", "run", spec, "--set", "bounds=null")
		warm := s.run("sh", "-c", "./mylab run $0 --log-level off >/dev/null && ./mylab show $0 lpk --csv", spec)
		cold := s.run("sh", "-c", "./mylab run $0 --log-level off --cache other >/dev/null && ./mylab show $0 lpk --csv",
			spec)
		if warm != cold || !strings.Contains(warm, "gap_bound") {
			t.Errorf("%s gave\n%s\nand from an empty cache\n%s", folder, warm, cold)
		}
	}
}

func needPython(t *testing.T) shell {
	if python == "" {
		t.Skip("set BOUNDLAB_TEST_PYTHON, as .ci/run does")
	}
	return newShell(t)
}

// runPythonBound runs a copy of the example in a folder, whose script must rebuild the network.
func runPythonBound(t *testing.T, folder string) shell {
	s := needPython(t)
	must(0, os.CopyFS(s.dir, os.DirFS(folder)))
	s.run("boundlab", "run", "path-norm.yaml")
	rows := s.run("boundlab", "show", "path-norm.yaml", "agreement", "--csv")
	if strings.Count(rows, ",true\n") != 5 {
		t.Errorf("the rebuilt network has other losses:\n%s", rows)
	}
	return s
}

func TestThePythonPlugin(t *testing.T) {
	s := runPythonBound(t, "docs/examples/python-bound")
	output := s.run("sh", "-c", "! boundlab run path-norm.yaml --set models.net.activation=tanh")
	if !strings.Contains(output, "needs a relu network") {
		t.Errorf("got %s", output)
	}
}

func TestPandasAndDuckDB(t *testing.T) {
	needPython(t).run(python, must(filepath.Abs("results/testdata/exchange.py")))
}

func TestTheReportInABrowser(t *testing.T) {
	if _, absent := exec.LookPath("chromium"); absent != nil || testing.Short() {
		t.Skip("it needs chromium")
	}
	s := newShell(t)
	s.run("boundlab", "init", "sobolev-own-csv")
	s.run("boundlab", "run", "sobolev-own-csv.yaml", "--set", "description=<img src=x>")
	s.run("mv", "out/sobolev-own-csv/report.html", s.home) // it must stand alone
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + s.dir + "/profile", "--screenshot=page.png",
		"--dump-dom", "file://" + s.home + "/report.html",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	page := s.run("chromium", args...)
	for _, want := range []string{
		"<p>&lt;img src=x&gt;</p>", "<td>0.2333</td>", "pandas.read_parquet(", "use: kernel_ridge",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	picture, blue := must(png.Decode(bytes.NewReader(must(os.ReadFile(s.dir+"/page.png"))))), 0
	for at := range picture.Bounds().Dx() * picture.Bounds().Dy() {
		if r, g, b, _ := picture.At(at%picture.Bounds().Dx(), at/picture.Bounds().Dx()).RGBA(); r>>8 == 0 &&
			g>>8 == 0x72 && b>>8 == 0xb2 {
			blue++
		}
	}
	if blue < 50 {
		t.Error("the plot's line does not show")
	}
}
