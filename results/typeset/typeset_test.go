package typeset

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
)

func sample() *results.Table {
	table := results.NewTable("",
		results.Field{Name: "t", Type: results.Float, Key: true},
		results.Field{Name: "test_loss", Type: results.Float},
		results.Field{Name: "_name|", Type: results.Text})
	table.AppendRow(1000.0, -0.123456, "[a](www.b.c) *d*\n<e> & f")
	table.AppendRow(1000.01, 1.5e-7, `$\x$ 5% -- λ`)
	table.AppendRow(2.0, math.Inf(1), nil)
	return table
}

func TestMarkdown(t *testing.T) {
	const want = `| t | test_loss | \_name\| |
| ---: | ---: | --- |
| 1000 | -0.1235 | \[a\](www\.b.c) \*d\* &lt;e&gt; &amp; f |
| 1000.01 | 1.5e-07 | \$\\x\$ 5% -- λ |
| 2 | +Inf |  |
`
	var got strings.Builder
	if err := Markdown(&got, sample()); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

func latexOf(table *results.Table, inches float64) string {
	var text strings.Builder
	_, _ = LaTeX(&text, table, inches)
	return text.String()
}

func TestLaTeX(t *testing.T) {
	const want = `\begin{tabular}{@{}rrl@{}}
\toprule
t & test\_loss & \_name\textbar{} \\
\midrule
1000 & $-0.1235$ & {[}a](www.b.c) {*}d{*} \textless{}e\textgreater{} \& f \\
1000.01 & $1.5\times10^{-7}$ & \$\textbackslash{}x\$ 5\% -\kern0pt- ${\lambda}$ \\
2 & $\infty$ & -- \\
\bottomrule
\end{tabular}
`
	if got := latexOf(sample(), 0); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := latexOf(sample(), 2); strings.Count(got, "\nt & ") != 2 || strings.Count(got, "1000.01") != 2 {
		t.Errorf("two tabulars should each have the key:\n%s", got)
	}
}

func TestALargeTableOfAnyTextFitsTheColumnsOfAnArticle(t *testing.T) {
	if _, absent := exec.LookPath("pdflatex"); absent != nil || testing.Short() {
		t.Skip("it runs pdflatex")
	}
	var texts []string
	for _, r := range "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~éß" {
		texts = append(texts, string([]rune{r, r}))
	}
	symbols := ""
	for r := range mathSymbols {
		symbols += string([]rune{r, r, ' '})
	}
	texts = append(texts, `\input{x}`, "^^5c", "[1]")
	table := results.NewTable("", results.Field{Name: "[name]", Type: results.Text, Key: true})
	for i := range 12 {
		table.Add(results.Field{Name: fmt.Sprint(strings.Repeat("gap_", i%4), i), Type: results.Float})
	}
	arch := &results.Column{Field: results.Field{Name: "arch", Type: results.Text}}
	for _, text := range slices.Concat(texts, texts) {
		arch.Append("|nor_conv_3x3~0|+|nor_conv_3x3~0|avg_pool_3x3~1|+|skip_connect~0|nor_conv_1x1~1|nor_conv_3x3~2|")
		table.Columns[0].Append(text)
		for i, c := range table.Columns[1:] {
			c.Append(math.Pow(-math.Pi, float64(5*i-30)))
		}
	}
	table.Put(arch)
	article := `\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}` +
		latexOf(table, 3) + "\n\\raggedright " + escapeLaTeX(symbols) + `\end{document}`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.tex"), []byte(article), 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex")
	command.Dir = dir
	if log, err := command.CombinedOutput(); err != nil || strings.Contains(string(log), "Overfull") {
		t.Errorf("%v\n%s", err, log)
	}
}
