package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
)

func (p Program) planCommand() *cobra.Command {
	var options runner.Options
	c := &cobra.Command{
		Use: "plan SPEC", Short: "Say what run would compute and why, and write nothing",
		Example: examples("plan lpk-mnist.yaml --set bounds.lpk.resamples=50", "plan lpk-mnist.yaml --graph"),
	}
	cacheFlag(c, &options.Cache)
	remoteFlag(c, &options.Remote)
	outFlag(c, &options.Out)
	p.stageFlags(c, &options)
	graph := c.Flags().Bool("graph", false, "print the stages as a Mermaid flowchart")
	return p.withSpec(c, 0, func(e *spec.Experiment, _ []string) error {
		if err := options.Check(e); err != nil {
			return err
		}
		steps, err := runner.Plan(c.Context(), e, options)
		if err != nil {
			return failed(err)
		}
		if *graph {
			printGraph(c, steps)
		} else {
			printPlan(c, steps)
		}
		return nil
	})
}

func printPlan(c *cobra.Command, steps []runner.Step) {
	if lines := reasons(steps, runner.WillRun); lines != nil {
		c.Println("Will run:")
		printSome(c.OutOrStdout(), "  ", lines)
	}
	if lines := reasons(steps, runner.MayRun); lines != nil {
		c.Println("May run, if their inputs come out differently:")
		printSome(c.OutOrStdout(), "  ", lines)
	}
	c.Println(tally(steps))
}

// reasons gives one line to the jobs of a stage that have a forecast for the same reason.
func reasons(steps []runner.Step, forecast runner.Forecast) (lines []string) {
	jobs := map[string][]*spec.Job{}
	for _, step := range steps {
		if step.Forecast != forecast {
			continue
		}
		line := step.Job.Stage.Name + ": " + step.Reason
		if jobs[line] == nil {
			lines = append(lines, line)
		}
		jobs[line] = append(jobs[line], step.Job)
	}
	for i, line := range lines {
		group := jobs[line]
		if len(group) > 1 {
			lines[i] += fmt.Sprintf(" (%d jobs)", len(group))
		} else if group[0].Axes() != "" {
			lines[i] += " (" + group[0].Axes() + ")"
		}
	}
	return lines
}

func tally(steps []runner.Step) string {
	counts := map[runner.Forecast]int{}
	remote := 0
	for _, step := range steps {
		counts[step.Forecast]++
		if step.Remote {
			remote++
		}
	}
	var parts []string
	for _, forecast := range []runner.Forecast{runner.WillRun, runner.MayRun, runner.IsCached} {
		if counts[forecast] > 0 {
			parts = append(parts, fmt.Sprint(counts[forecast], " ", forecast))
		}
	}
	line := plural(len(steps), "job") + ": " + strings.Join(parts, ", ")
	if remote > 0 {
		line += fmt.Sprintf(" (%d in the remote)", remote)
	}
	return line
}

// printGraph numbers the nodes, so that no stage's name can be a keyword. Names have no character that ends a label.
func printGraph(c *cobra.Command, steps []runner.Step) {
	c.Println("flowchart LR")
	var stages []*spec.Stage
	for len(steps) > 0 {
		stage := steps[0].Job.Stage
		own := steps
		if end := slices.IndexFunc(steps, func(step runner.Step) bool { return step.Job.Stage != stage }); end >= 0 {
			own = steps[:end]
		}
		c.Printf("  s%d[\"%s (%s)<br>%s\"]\n", len(stages), stage.Name, stage.Kind.Name, tally(own))
		for _, need := range stage.Needs {
			if from := slices.Index(stages, need); from >= 0 {
				c.Printf("  s%d --> s%d\n", from, len(stages))
			}
		}
		stages = append(stages, stage)
		steps = steps[len(own):]
	}
}
