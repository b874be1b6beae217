package bound

import (
	"cmp"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/pacbayes"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// PACBayes trains a network with random weights on the bound of Maurer (2004), and certifies it.
var PACBayes = checked(registry.Define(registry.About{
	Section: registry.Bounds, Name: "pac_bayes", Standing: registry.Guarantee,
	Doc: "A bound on the error of a network with random weights, from the training rows alone (Maurer, 2004). " +
		"It trains a normal distribution of the weights on the bound itself, " +
		"from a prior around the model's initial weights. " +
		"Its safetensors file has NAME.mean, NAME.std, NAME.prior_mean and NAME.prior_std for each array of weights. " +
		"Two classes have one output, which is positive for the second.",
	Assumes: "The rows must be independent draws, and equal rows of a file count as such. " +
		"They must not have chosen the features, their units, the list of classes or any setting. " +
		"To pick the best of J jobs, give each δ/J. " +
		"It bounds the mean error over weights drawn from the posterior, not that of one draw or of the mean weights.",
	Example:     "model: net, data: points, epochs: 100",
	Asks:        certifiable,
	FileColumns: []string{"posterior"},
}, pacBayesParams{Delta: 0.035}, certifyPosterior))

// checked adds the checks that need no data.
func checked(kind *registry.Kind) *registry.Kind {
	kind.Check = func(params any) error { return params.(*pacBayesParams).checkSpec() }
	return kind
}

var certifiable = []registry.Ability{model.DenseLayers, model.RandomStart}

type pacBayesParams struct {
	Model  registry.Input[model.Network]    `param:"model,required" doc:"The network. Its initial weights are the prior's means."`
	Data   registry.Input[*dataset.Dataset] `param:"data,required" doc:"The dataset. Its test rows give only test_error."`
	Delta  float64                          `param:"delta" above:"0" below:"1" doc:"The chance that the bound fails."`
	Epochs *int                             `param:"epochs" min:"1" max:"1e6" doc:"Passes over the rows, in batches of up to 250. Default: 20, or as many as make 3,000 steps."`
	Seed   int                              `param:"seed" doc:"Chooses the batches and the draws of weights."`
}

type pacBayesRow struct {
	Bound        float64  `column:"error_bound,main" noise:"0.01" doc:"A bound on the chance that weights from the posterior put a new row in the wrong class."`
	KL           float64  `column:"kl,main" doc:"The posterior's divergence from the prior, in nats."`
	N            int      `column:"n,main" doc:"Training rows."`
	SampledError float64  `column:"sampled_error,main" noise:"0.01" doc:"The share of errors on the training rows, with fresh weights for each row in each pass. A tie is an error."`
	Draws        int      `column:"draws" doc:"The draws behind sampled_error: whole passes, and at least a million."`
	TestError    *float64 `column:"test_error,main" noise:"0.01" doc:"The same share on any test rows, from at least 100,000 draws."`
	Posterior    string   `column:"posterior" doc:"The safetensors file's path, within the output folder."`
}

// With a million draws, the allowance for sampling adds at most 0.002 to the error.
const trainingDraws, testDraws = 1_000_000, 100_000

// checkSpec refuses as much as the spec tells of. The job checks again, on the data and the network themselves.
func (p *pacBayesParams) checkSpec() error {
	facts := dataset.FactsOf(p.Data)
	known, _ := p.Model.Params.(model.Lacker)
	if err := cmp.Or(dataset.RequireTargets("data", p.Data), p.checkData(facts), p.checkModel(known)); err != nil {
		return err
	}
	network, ok := p.Model.Params.(model.Acceptor)
	if !ok {
		return nil
	}
	task := model.Task{Width: facts.Width, Shape: facts.Shape, Flat: facts.NotImages, Loss: lossFor(facts.Classes)}
	task.Outputs = task.Loss.Outputs(facts.Classes)
	return p.misfit(network.Accepts(task))
}

// lossFor decides only the number of outputs.
func lossFor(classes int) nn.Loss {
	if classes == 2 {
		return nn.Logistic
	}
	return nn.CrossEntropy
}

func (p *pacBayesParams) misfit(err error) error {
	if err == nil {
		return nil
	}
	return registry.Faultf("model", "%s does not fit %s: %v", p.Model.Stage, p.Data.Stage, err)
}

func (p *pacBayesParams) checkData(facts dataset.Facts) error {
	var why string
	switch {
	case facts.Numbers:
		why = "has numbers to predict, and this bound counts errors in classes"
	case facts.Classes == 1:
		why = "has only one class"
	case facts.Replace:
		why = "is drawn with replacement, and the bound would count each repeat as a new row: leave out replace: true"
	case facts.Learned:
		why = "learns from its rows, so the prior would have seen them: leave out normalize: standard, missing: mean " +
			"and categorical, and put any scales, fill values or indicators that are known beforehand in the file"
	default:
		return nil
	}
	return registry.Faultf("data", "%s %s", p.Data.Stage, why)
}

// checkModel takes nil for a model of which nothing is known yet.
func (p *pacBayesParams) checkModel(network model.Lacker) error {
	if network == nil {
		return nil
	}
	for _, ability := range certifiable {
		if why := network.Lacks(ability); why != "" {
			return registry.Faultf("model", "this needs %s, and %s %s", ability, p.Model.Stage, why)
		}
	}
	return nil
}

// open loads the data and the network, if they allow a guarantee.
func (p *pacBayesParams) open(job *registry.Job) (*dataset.Data, model.Blueprint, error) {
	rows, err := dataset.Open(job, p.Data)
	if err != nil {
		return nil, model.Blueprint{}, err
	}
	classes := len(rows.Classes)
	facts := dataset.Facts{Classes: classes, Numbers: classes == 0, Replace: rows.Replace, Learned: rows.Learned}
	if err := p.checkData(facts); err != nil {
		return nil, model.Blueprint{}, err
	}
	network, err := p.Model.Load(job)
	if err != nil {
		return nil, model.Blueprint{}, err
	}
	task := model.TaskOf(rows.Train, lossFor(classes))
	task.Examples = rows.Train.Slice(0, 0) // It gets no rows, so that no model can fit its start to them.
	blueprint, err := network.Build(job, task)
	return rows, blueprint, cmp.Or(p.misfit(err), p.checkModel(blueprint))
}

func certifyPosterior(job *registry.Job, p *pacBayesParams) ([]pacBayesRow, error) {
	rows, blueprint, err := p.open(job)
	if err != nil {
		return nil, err
	}
	n := rows.Train.Len()
	if err := job.Reserve(pacbayes.Bytes(*blueprint.Chain, n, job.Threads), "the model's size or n"); err != nil {
		return nil, err
	}
	search := pacbayes.Search{Network: denseLayers(blueprint), Rows: rows.Train, Delta: p.Delta, Seed: p.Seed}
	if p.Epochs != nil {
		search.Epochs = *p.Epochs
	}
	const searchShare = 0.7 // of the job's time, roughly
	posterior := search.Run(job.For, func(share float64) { job.Progress(searchShare * share) })

	// No other stream of random numbers has this purpose, so the posterior is independent of the draws.
	draws := pacbayes.Draws{AtLeast: trainingDraws, Purpose: "pac_bayes certificate", Seed: p.Seed}
	c := pacbayes.Certify(job.For, posterior, rows.Train, p.Delta, draws)
	row := pacBayesRow{Bound: c.Bound, KL: c.KL, N: n, SampledError: c.Error, Draws: c.Draws}
	if rows.Test.Len() > 0 {
		draws = pacbayes.Draws{AtLeast: testDraws, Purpose: "pac_bayes test", Seed: p.Seed}
		row.TestError = new(posterior.Sample(job.For, rows.Test, draws).Error)
	}
	row.Posterior, err = job.SaveAs("", "safetensors", posteriorFile(blueprint, posterior))
	return []pacBayesRow{row}, err
}
