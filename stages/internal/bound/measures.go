package bound

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/measure"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// Measures computes the 24 measures of Dziugaite et al. (2020), after Jiang et al. (2020).
var Measures = define(registry.About{
	Name: "measures", Standing: registry.Score,
	Doc: "The 24 generalization measures of Dziugaite et al. (2020), beside the gaps that they are meant to predict. " +
		"The network has d arrays of trained weights, biases aside, with ω entries in all. " +
		"Each is a matrix of outputs × the rest, with its scale and any batch norm after it folded in. " +
		"F and S are an array's squared Frobenius and spectral norms, and ΔF and ΔS those of its change since t = 0. " +
		"γ is the training margin of rank ⌊n/10⌋. " +
		"Each column below gives a raw value: a log_ column holds ½(raw − ln n), and any other √(raw/n).",
	Assumes: "A measure that does not apply is NULL. What has γ needs classes and a positive γ. " +
		"What has ΔF, ΔS or w₀ needs the weights at t = 0. " +
		"The pacbayes_ columns need classes, and a training error that noise can raise by 0.1. " +
		"All but params and inverse_margin need each batch norm to keep running statistics, " +
		"and to be the only reader of a dense or convolutional layer: those of nas_bench_201 keep none.",
	Example: "run: flow",
	Asks:    []registry.Ability{model.Weights, model.Outputs},
}, measuresParams{Draws: 10}, computeMeasures)

type measuresParams struct {
	onRun
	Draws int `param:"draws" min:"1" max:"1e4" doc:"The pacbayes_ columns average the training error over so many draws of noise."`
	Seed  int `param:"seed" doc:"Chooses the noise."`
}

// gapColumns are what a measure is meant to predict.
type gapColumns struct {
	Gap      *float64 `column:"gap,main" noise:"1e-4" doc:"test_loss − train_loss, or NULL without test rows."`
	ErrorGap *float64 `column:"error_gap,main" noise:"0.01" doc:"test_error − train_error, or NULL without test rows or classes."`
}

type measuresRow struct {
	solver.Time
	gapColumns
	Params        float64 `column:"params" doc:"ω."`
	InverseMargin float64 `column:"inverse_margin,main" doc:"1/γ²."`
	FroOverSpec   float64 `column:"fro_over_spec" doc:"Σ F/S."`
	FroDist       float64 `column:"fro_dist,main" doc:"Σ ΔF."`
	DistSpecInit  float64 `column:"dist_spec_init" doc:"Σ ΔS."`
	ParamNorm     float64 `column:"param_norm" doc:"Σ F."`

	LogProdOfSpec           float64 `column:"log_prod_of_spec,main" doc:"Σ ln S."`
	LogProdOfSpecOverMargin float64 `column:"log_prod_of_spec_over_margin" doc:"Σ ln S − 2 ln γ."`
	LogSumOfSpec            float64 `column:"log_sum_of_spec" doc:"ln d + (Σ ln S)/d."`
	LogSumOfSpecOverMargin  float64 `column:"log_sum_of_spec_over_margin" doc:"ln d + (Σ ln S − 2 ln γ)/d."`
	LogProdOfFro            float64 `column:"log_prod_of_fro" doc:"Σ ln F."`
	LogProdOfFroOverMargin  float64 `column:"log_prod_of_fro_over_margin" doc:"Σ ln F − 2 ln γ."`
	LogSumOfFro             float64 `column:"log_sum_of_fro" doc:"ln d + (Σ ln F)/d."`
	LogSumOfFroOverMargin   float64 `column:"log_sum_of_fro_over_margin" doc:"ln d + (Σ ln F − 2 ln γ)/d."`
	LogSpecInitMain         float64 `column:"log_spec_init_main" doc:"Σ ln S − 2 ln γ + ln Σ ΔF/S."`
	LogSpecOrigMain         float64 `column:"log_spec_orig_main" doc:"Σ ln S − 2 ln γ + ln Σ F/S."`

	PathNorm           float64 `column:"path_norm,main" doc:"The sum of the outputs for an input of ones, with every parameter squared and every activation the identity. NULL unless all else is linear layers, sums and pooling: so with layer norm, group norm, attention or a plugin's own layer."`
	PathNormOverMargin float64 `column:"path_norm_over_margin" doc:"The path norm over γ²."`

	Flatness    float64 `column:"pacbayes_flatness,main" doc:"1/σ², where normal noise of deviation σ on the ω weights adds 0.1 to the training error."`
	Init        float64 `column:"pacbayes_init" doc:"‖w − w₀‖²/(4σ²) + ln(n/σ) + 10."`
	Orig        float64 `column:"pacbayes_orig" doc:"‖w‖²/(4σ²) + ln(n/σ) + 10."`
	MagFlatness float64 `column:"pacbayes_mag_flatness" doc:"1/σ′², where the noise on weight k has the variance σ′²w_k² + ε², for ε = 0.001."`
	MagInit     float64 `column:"pacbayes_mag_init" doc:"¼ Σ_k ln[(ε² + (σ′² + 1)‖w − w₀‖²/ω)/(ε² + σ′²(w_k − w₀_k)²)] + ln(n/σ′) + 10."`
	MagOrig     float64 `column:"pacbayes_mag_orig" doc:"The same with ‖w‖² for ‖w − w₀‖²."`
}

func computeMeasures(job *registry.Job, p *measuresParams, t *solver.Training) (rows []measuresRow, err error) {
	anatomy := anatomyOf(t.Blueprint)
	var readings []measure.Reading
	if t.HasWeights() {
		readings, err = solver.Replay(job, t, p, takeReadings[float32], takeReadings[float64])
		if err != nil {
			return nil, err
		}
	}
	for checkpoint, time := range t.Schedule.Checkpoints {
		reading := measure.Blank(len(anatomy.Arrays))
		if t.HasWeights() {
			reading = readings[checkpoint]
		}
		row := measuresOf(reading, float64(anatomy.Entries()), float64(t.Train.Len()))
		row.T = time
		row.gapColumns = gapsAt(t, checkpoint+1)
		rows = append(rows, row)
	}
	return rows, nil
}

func takeReadings[T linalg.Float](job *registry.Job, t *solver.Training, run train.Run[T], p *measuresParams,
) ([]measure.Reading, error) {
	// Besides the draws, there is a noisy state for each thread, and a few lists of weights in float64.
	const statesInLists = 8
	states := p.Draws + job.Threads + statesInLists
	bytes := run.Network.Footprint(1).State*int64(states) + run.Network.Footprint(t.Train.Len()).View
	if err := job.Reserve(bytes, "draws, n or the model's size"); err != nil {
		return nil, err
	}
	noise := measure.Noise{Draws: p.Draws, Seed: p.Seed}
	meter := measure.NewMeter(job.For, run.Network, t.Train, anatomyOf(t.Blueprint), t.Weights(0), noise)
	readings := make([]measure.Reading, len(run.Checkpoints))
	for checkpoint := range readings {
		readings[checkpoint] = meter.Read(t.Weights(checkpoint + 1))
		job.Progress(float64(checkpoint+1) / float64(len(readings)))
	}
	return readings, nil
}

// gapsAt counts the scores from t = 0.
func gapsAt(t *solver.Training, at int) (gaps gapColumns) {
	if t.TestLoss(at) == nil {
		return gaps
	}
	training, test := t.Scores.Train[at], t.Scores.Test[at]
	gaps.Gap = new(test.Loss - training.Loss)
	if len(t.Classes) > 0 {
		gaps.ErrorGap = new(test.Error - training.Error)
	}
	return gaps
}

// measuresOf has the formulas of Dziugaite et al. A NaN in the reading becomes NULL wherever it is used.
func measuresOf(r measure.Reading, entries, n float64) measuresRow {
	plain := func(raw float64) float64 { return finite(math.Sqrt(raw / n)) }
	logged := func(raw float64) float64 { return finite((raw - math.Log(n)) / 2) }
	overSpectral := func(norms []float64) float64 {
		return floats.Sum(floats.DivTo(make([]float64, len(norms)), norms, r.Weights.Spectral))
	}
	depth := float64(len(r.Weights.Spectral))
	asSum := func(logProduct float64) float64 { return math.Log(depth) + logProduct/depth }
	pacBayes := func(divergence, sigma float64) float64 { return plain(divergence/4 + math.Log(n/sigma) + 10) }

	squaredMargin := r.Margin * r.Margin
	variance := r.Sigma * r.Sigma
	spec, fro := sumOfLogs(r.Weights.Spectral), sumOfLogs(r.Weights.Frobenius)
	specOverMargin := spec - math.Log(squaredMargin)
	froOverMargin := fro - math.Log(squaredMargin)
	squaredNorm := floats.Sum(r.Weights.Frobenius)
	squaredDistance := floats.Sum(r.Change.Frobenius)
	return measuresRow{
		Params:        plain(entries),
		InverseMargin: plain(1 / squaredMargin),
		FroOverSpec:   plain(overSpectral(r.Weights.Frobenius)),
		FroDist:       plain(squaredDistance),
		DistSpecInit:  plain(floats.Sum(r.Change.Spectral)),
		ParamNorm:     plain(squaredNorm),

		LogProdOfSpec:           logged(spec),
		LogProdOfSpecOverMargin: logged(specOverMargin),
		LogSumOfSpec:            logged(asSum(spec)),
		LogSumOfSpecOverMargin:  logged(asSum(specOverMargin)),
		LogProdOfFro:            logged(fro),
		LogProdOfFroOverMargin:  logged(froOverMargin),
		LogSumOfFro:             logged(asSum(fro)),
		LogSumOfFroOverMargin:   logged(asSum(froOverMargin)),
		LogSpecInitMain:         logged(specOverMargin + math.Log(overSpectral(r.Change.Frobenius))),
		LogSpecOrigMain:         logged(specOverMargin + math.Log(overSpectral(r.Weights.Frobenius))),

		PathNorm:           plain(r.Paths),
		PathNormOverMargin: plain(r.Paths / squaredMargin),

		Flatness:    plain(1 / variance),
		Init:        pacBayes(squaredDistance/variance, r.Sigma),
		Orig:        pacBayes(squaredNorm/variance, r.Sigma),
		MagFlatness: plain(1 / (r.SigmaMag * r.SigmaMag)),
		MagInit:     pacBayes(r.MagInit, r.SigmaMag),
		MagOrig:     pacBayes(r.MagOrig, r.SigmaMag),
	}
}

func sumOfLogs(values []float64) (sum float64) {
	for _, value := range values {
		sum += math.Log(value)
	}
	return sum
}
