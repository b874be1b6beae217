package property

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A study is a network's training on awkward data, as a spec and the oracle both see it.
type study struct {
	*trial
	oracle.Training
	net   oracle.MLP
	sets  [][]oracle.Row // the sample first
	test  []oracle.Row
	notes string
}

func TestNetworks(t *testing.T) {
	forEachInput(t, func(t *trial) {
		s := newStudy(t)
		s.run("# %s\n%s%s%s%s", s.notes, s.datasets(), s.model(), s.solver(), s.bounds())
		if s.table("run") != nil {
			s.compare()
		}
	}, shortcut.SinglePrecision, shortcut.RowSpan, shortcut.TrackedProduct, shortcut.SparseProduct,
		shortcut.PilotQuadrature, shortcut.HermiteSeries)
}

// shape goes through the sizes in turn, since each shortcut starts at one of them.
func (t *trial) shape() shape {
	switch {
	case t.seed%48 == 47:
		return shape{390, 400, 1, 3}
	case t.seed%8 == 7:
		return shape{t.between(130, 220), t.between(1, 4), 1, 0}
	case t.seed%8 == 6:
		return shape{t.between(8, 24), t.between(64, 90), 0.1, 0}
	case t.seed%8 == 5:
		return shape{t.between(4, 20), t.between(21, 50), 1, 0}
	}
	return shape{t.between(3, 24), t.between(1, 5), 1, 0}
}

func newStudy(t *trial) *study {
	s, size := &study{trial: t}, t.shape()
	s.Loss = oneOf(t.source, "logistic", "logistic", "sigmoid", "cross_entropy", "squared", "squared")
	s.Classes = map[string]int{
		"logistic": 2, "sigmoid": 2, "cross_entropy": t.between(2, 3), "squared": oneOf(t.source, 0, 0, 2, 3),
	}[s.Loss]
	rows := t.normal(size, 3*size.rows+5, s.Classes)
	s.DiagonalOnly = size.rank > 0
	if t.seed != 47 && t.seed != 7 { // two large inputs of the quick run stay tidy, to reach every shortcut
		s.notes = t.spoil(rows, size.rows, s.Classes == 0)
	}
	s.sets, s.test = slices.Collect(slices.Chunk(rows[:3*size.rows], size.rows)), rows[3*size.rows:]

	hidden := oneOf(t.source, nil, []int{t.between(1, 4)}, []int{t.between(4, 12)}, []int{t.between(4, 12)}, []int{
		t.between(2, 6), t.between(2, 6),
	})
	if s.DiagonalOnly {
		hidden = []int{3}
	}
	s.net = oracle.MLP{
		Widths: slices.Concat([]int{size.features}, hidden, []int{nn.Loss(s.Loss).Outputs(s.Classes)}),
		Activation: oracle.Activation{
			Name: oneOf(t.source, "softplus", "softplus", "tanh", "erf", "gelu", "relu"), Sharpness: 10,
		},
		NTK: t.chance(0.7), Bias: t.chance(0.5),
	}
	s.Network = s.net
	s.Start = mlp.Architecture{Widths: s.net.Widths, NTK: s.net.NTK, Bias: s.net.Bias}.Draw(data.Random("mlp", t.seed, 0))
	s.schedule(size)
	return s
}

// schedule mostly scales the time to the fastest rate that the data allows, as a user would have to.
// Sometimes it ignores that.
func (s *study) schedule(size shape) {
	pace := 1.0
	for _, set := range s.sets {
		squares := 0.0
		for _, row := range set {
			gradient := s.net.Forward(s.Start, row.X).Backward(slices.Repeat([]float64{1}, s.net.Widths[len(s.net.Widths)-1]))
			squares += (floats.Dot(gradient, gradient) + math.Abs(row.Y)*floats.Norm(row.X, 2)) / float64(len(set))
		}
		pace = max(pace, squares)
	}
	solver, longest := s.IntN(5), 300.0
	if size.rows > 100 {
		longest = 30
	}
	if size.rank > 0 || s.seed == 7 {
		solver, longest = 0, 10
	}
	time := rounded(s.magnitude(longest/1e3, longest) / pace)
	if solver < 2 && s.chance(0.3) && size.rows < 100 {
		time = s.magnitude(0.1, 30)
	}
	strides := 2 * s.between(1, 4)
	s.Tolerance, s.Budget = 1e-6, 15_000/size.rows
	switch solver {
	case 0, 1:
		s.Checkpoints = []float64{rounded(time * oneOf(s.source, 1e-5, 0.01, 0.1, 0.1, 0.5)), time}
		if size.rank > 0 || s.seed == 7 {
			s.Checkpoints = []float64{rounded(10 / pace)}
		}
		return
	case 2:
		s.Stride, s.BatchSize = rounded(time/float64(strides)), s.between(1, size.rows)
	default:
		s.Tolerance, strides = 0, 2*s.between(1, 15)
		s.Stride = max(1e-12, rounded(s.magnitude(1e-3, 2)/pace))
		s.BatchSize = oneOf(s.source, 0, s.between(1, size.rows))
		if s.chance(0.2) {
			s.Momentum, s.WeightDecay = 0.8, 0.01
		}
	}
	s.Checkpoints = []float64{s.Stride * float64(strides/2), s.Stride * float64(strides)}
}

func (s *study) datasets() string {
	role := "label: y"
	if s.Classes == 0 {
		role = "target: y"
	}
	for i, rows := range append(s.sets, s.test) {
		s.write(fmt.Sprint(i, ".csv"), csv(rows, nil))
	}
	return fmt.Sprintf(`datasets: # %d rows of %d
  data: {use: table, path: 0.csv, test: 3.csv, %s}
  one: {use: table, path: 1.csv, %[3]s}
  two: {use: table, path: 2.csv, %[3]s}
`, len(s.sets[0]), s.net.Widths[0], role)
}

func list[T any](values []T) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") }

func (s *study) model() string {
	parameterization := map[bool]string{true: "ntk", false: "standard"}[s.net.NTK]
	return fmt.Sprintf("models: {net: {use: mlp, hidden: %s, activation: %s, parameterization: %s, bias: %v, seed: %d}}\n",
		list(s.net.Widths[1:len(s.net.Widths)-1]), s.net.Activation.Name, parameterization, s.net.Bias, s.seed)
}

func (s *study) solver() string {
	use := "gradient_flow"
	if end := slices.Max(s.Checkpoints); end < 1e-12 { // the least time that a spec allows
		floats.Scale(2e-12/end, s.Checkpoints)
		s.Stride *= 2e-12 / end
	}
	switch {
	case s.Tolerance == 0:
		use = fmt.Sprintf("gradient_descent, rate: %v, momentum: %v, weight_decay: %v", s.Stride, s.Momentum, s.WeightDecay)
	case s.Stride > 0:
		use = fmt.Sprintf("stochastic_gradient_flow, interval: %v", s.Stride)
	}
	if s.BatchSize > 0 {
		use += fmt.Sprintf(", batch_size: %d, batches: in_order", s.BatchSize)
	}
	return fmt.Sprintf("solvers: {run: {use: %s, model: net, data: data, loss: %s, time: %v, checkpoints: %s}}\n",
		use, s.Loss, slices.Max(s.Checkpoints), list(s.Checkpoints))
}

// bounds lists every bound whose assumptions the run meets.
func (s *study) bounds() string {
	text := "bounds:\n"
	add := func(applies bool, name, settings string) {
		if applies {
			text += fmt.Sprintf("  %s: {run: run, use: %s}\n", name, settings)
		}
	}
	terms, small := "[u1, u2]", len(s.sets[0]) < 100
	if s.DiagonalOnly {
		terms = "[trace, u2]"
	}
	plain, activation := s.Momentum == 0, s.net.Activation.Name
	add(true, "lpk", "loss_path_kernel, sets: [one, two], terms: "+terms)
	add(true, "gene", "gene")
	add(true, "spectral", "spectral_norm")
	add(true, "vc", "vc_dimension")
	add(plain, "stable", "stability, lipschitz: 2, smoothness: 3")
	add(small && plain && s.net.NTK && s.Loss != "squared" && s.BatchSize == 0, "wide", "infinite_width")
	add(small && s.net.NTK && s.Classes == 2, "cao_gu", "ntk_cao_gu")
	add(small && s.Classes == 2, "arora", "ntk_arora")
	oneOutput := s.Loss == "logistic" || s.Loss == "sigmoid"
	add(oneOutput && !s.net.Bias && (activation == "tanh" || activation == "relu") &&
		s.Stride > 0 && s.Tolerance == 0, "norms", "norm_constrained")
	if plain && !s.DiagonalOnly {
		text += "analyses: {machine: {use: kernel_machine, run: run, rows: 3}}\n"
	}
	return text
}

// compare holds the result to the oracle. Where they differ, the oracle must first agree with itself when it is
// disturbed: a flow with a finer tolerance, and a descent with a start that is off by float32's rounding.
func (s *study) compare() {
	claims, err := s.claims()
	if err != nil {
		s.compareWithTightRun()
		return
	}
	if s.failed(claims) == nil {
		s.tally(compared)
		return
	}
	if s.Tolerance > 0 {
		s.Tolerance, s.Budget = s.Tolerance/1000, 20*s.Budget
		if claims, err = s.claims(); err != nil {
			s.compareWithTightRun()
			return
		}
	} else if s.chaotic(claims) {
		s.tally("a descent that magnifies rounding")
		return
	}
	s.tally(compared)
	s.misses = s.failed(claims)
}

// compareWithTightRun is for a flow that is too stiff for the oracle.
// The product then stands in for it, with two digits more.
func (s *study) compareWithTightRun() {
	if s.net.Activation.Name == "relu" && len(s.net.Widths) > 2 && len(s.sets[0]) < 100 {
		s.tally("too stiff for the oracle, with kinks to slide along")
		return
	}
	usual, text := s.result, s.text
	tight, err := s.compute(text, "solvers.run.tolerance=1e-6", "solvers.run.precision=float64", "analyses=null")
	if err != nil || tight.Failed > usual.Failed {
		s.tally("too stiff for the oracle, and for a tight run")
		return
	}
	s.tally("too stiff for the oracle, and compared with a tight run")
	var claims []claim
	for table, columns := range map[string][]string{
		"run": {"train_loss", "test_loss"}, "lpk": {"u1", "u2"}, "gene": {"u_sgd"},
	} {
		for _, name := range columns {
			column := tight.Table(table).Column(name)
			for row := range column.Len() {
				claims = append(claims, claim{table, name, row, column.Number(row), s.lossFloor()})
			}
		}
	}
	s.misses = s.failed(claims)
}

// lossFloor is a millionth of the mean squared target, or of 1 for classes.
func (s *study) lossFloor() (floor float64) {
	if s.Classes > 0 {
		return 1e-6
	}
	for _, row := range s.sets[0] {
		floor += 1e-6 * row.Y * row.Y / float64(len(s.sets[0]))
	}
	return floor
}

// chaotic reports whether the steps of a descent turn a rounding of its start into an error of a tenth of the accuracy,
// and the run's loss rises on the way. Its steps are then too long to be stable.
func (s *study) chaotic(claims []claim) bool {
	s.Start = slices.Clone(s.Start)
	for i := range s.Start {
		s.Start[i] *= 1 + 1e-7*s.NormFloat64()
	}
	disturbed, _ := s.claims() // a descent has no budget
	for i, c := range claims {
		if !c.allows(c.want + 10*(disturbed[i].want-c.want)) {
			return true
		}
	}
	return false
}

func (s *study) claims() (claims []claim, err error) {
	sample, n := s.sets[0], len(s.sets[0])
	family := make([][]oracle.Stretch, len(s.sets))
	for i, set := range s.sets {
		if family[i], err = s.Train(set, sample); err != nil {
			return nil, err
		}
	}
	add := func(table, column string, row int, want, floor float64) {
		claims = append(claims, claim{table, column, row, want, floor})
	}
	const rounding = 1e-10 // a difference has a floor, since float64 rounds too
	lossFloor := s.lossFloor()
	theta := sync.OnceValue(func() *mat.SymDense { return s.net.Tangent(sample) })
	rho, _ := nn.Loss(s.Loss).Lipschitz()
	for c, t := range s.Checkpoints {
		w, k := s.WeightsAt(family[0], t), s.LossPathKernel(family, sample, t)
		loss := s.MeanLoss(w, sample)
		add("run", "train_loss", c+1, loss, lossFloor)
		add("run", "test_loss", c+1, s.MeanLoss(w, s.test), lossFloor)
		add("lpk", "u2", c, k.U2, max(rounding*loss, min(lossFloor, s.MeanLoss(s.Start, sample)-loss)))
		add("lpk", "loss_range", c, k.LossRange, 0)
		if s.Momentum == 0 && s.BatchSize == 0 {
			add("lpk", "b", c, k.B, max(1e-20, rounding*math.Sqrt(k.Trace)))
			add("lpk", "trace", c, k.Trace, 1e-40)
		}
		if s.Momentum == 0 && !s.DiagonalOnly {
			add("lpk", "u1", c, k.U1, max(1e-40, rounding*k.Trace))
			machine, losses := s.KernelMachine(family[0], sample, t), s.Losses(w, sample)
			for z := range 3 {
				add("machine", "loss", 6*c+z, losses[z], max(loss, lossFloor))
				add("machine", "kernel_machine", 6*c+z, machine[z],
					max(floats.Max(s.Losses(s.Start, sample[:3])), s.MeanLoss(s.Start, sample)))
			}
		}
		if s.Momentum == 0 && !s.DiagonalOnly && s.BatchSize == 0 {
			add("lpk", "spread", c, k.Spread, max(1e-40, rounding*float64(n)*k.Trace))
		}
		add("gene", "u_sgd", c, s.USGD(family[0], n, t), max(1e-40, rounding*k.Trace))
		add("spectral", "bound", c, s.net.SpectralNorm(w, n), 0)
		add("stable", "bound", c, oracle.Stability(2, 3, 1, 0.05, t, n), 0)
		if s.table("wide") != nil {
			b := math.Sqrt(s.Intervals(family[0], t)[0].Energy)
			add("wide", "bound", c, oracle.InfiniteWidth(theta(), rho, b, t),
				oracle.InfiniteWidth(theta(), rho, max(1e-20, rounding*math.Sqrt(k.Trace)), t))
		}
		if s.table("norms") != nil {
			visited := [][]float64{s.Start}
			for _, step := range family[0][:int(math.Round(t/s.Stride))] {
				visited = append(visited, step.Weights)
			}
			add("norms", "bound", c, s.net.NormConstrained(visited, sample, rho, t), 0)
		}
	}
	add("vc", "bound", 0, s.net.VCDimension(len(s.Start), n), 0)
	if s.table("cao_gu") != nil {
		add("cao_gu", "bound", 0, s.net.CaoGu(sample), 0)
	}
	if s.table("arora") != nil {
		add("arora", "bound", 0, oracle.Arora(sample), 0)
	}
	return claims, nil
}
