package bound

import (
	"cmp"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/zerocost"
	"github.com/boundlab/boundlab/stages/model"
)

// ZeroCost scores a network that is not trained.
var ZeroCost = registry.Define(registry.About{
	Section: registry.Bounds, Name: "zero_cost", Standing: registry.Score, Quick: true,
	Doc: "Scores that rank architectures without data or training, from random images and Kaiming-normal weights. " +
		"Larger is better, shortest_path aside. Batch norm uses the batch. A model with weights is scored at those. " +
		"In a network, a block runs from one top-level conv or residual to the next, and the first is the stem. " +
		"The head, which starts at the global_pool, flatten or dense after the last of them, is no block.",
	Assumes: "No score sees data, so each can only tell how architectures tend to rank.",
	Example: "model: cnn, shape: [1, 8, 8], batch: 20",
	Asks:    []registry.Ability{model.Blocks},
}, zeroCostParams{Batch: 64}, scoreZeroCost)

type zeroCostParams struct {
	Model   registry.Input[model.Network] `param:"model,required" doc:"A network or a nas_bench_201."`
	Batch   int                           `param:"batch" min:"2" max:"10000" doc:"Random images."`
	Seed    int                           `param:"seed" doc:"Chooses the weights, the images and the signs. The model's own seed has no part in them."`
	Shape   []int                         `param:"shape" min:"1" max:"1e6" doc:"Of a row: [planes, height, width] or [width]. Default: the network's own, or [3, 32, 32] for nas_bench_201."`
	Outputs *int                          `param:"outputs" min:"1" max:"1e6" doc:"The width of the last layer. Default: the network's own, or 10."`
}

func (p *zeroCostParams) task() (model.Task, error) {
	return model.DeclaredTask(p.Shape, *cmp.Or(p.Outputs, new(0)))
}

func (p *zeroCostParams) Check() error {
	task, err := p.task()
	if err != nil {
		return err
	}
	checker, ok := p.Model.Params.(model.CutChecker)
	if !ok {
		return p.lacksBlocks()
	}
	if err := checker.CheckCut(task); err != nil {
		return registry.Faultf("model", "%s cannot be scored: %v", p.Model.Stage, err)
	}
	return nil
}

func (p *zeroCostParams) lacksBlocks() error {
	const format = "this needs %s, and %s does not have that: use a network or a nas_bench_201"
	return registry.Faultf("model", format, model.Blocks, p.Model.Stage)
}

type zeroCostRow struct {
	NASWOT        *float64 `column:"naswot" doc:"ln det of the counts, for each two images, of the ReLUs at which both are on or both off (Mellor et al., 2021). NULL if that matrix is singular."`
	SynFlow       *float64 `column:"synflow" doc:"ln Σ w·∂R/∂w over convolutions and dense layers, where R sums the outputs for an image of ones, with absolute weights and no batch norm (Tanaka et al., 2020)."`
	Expressivity  *float64 `column:"expressivity" doc:"ΣH over the stem and the blocks, where H is the entropy of the eigenvalues of the channels' covariance (Lee and Ham, 2024)."`
	Progressivity *float64 `column:"progressivity" doc:"The least rise in H from one block to the next."`
	Trainability  *float64 `column:"trainability" doc:"The mean of 2 − s − 1/s, where s is a block's gain on random signs sent back through it. NULL if a block is the identity, or its output's sides do not divide its input's."`
	Flops         int      `column:"flops" doc:"Multiply-adds for one image, dead edges' included."`
	ShortestPath  *int     `column:"shortest_path" doc:"The fewest convolutions and poolings on any path through the blocks, the stem aside. NULL if there is no path."`
}

func scoreZeroCost(job *registry.Job, p *zeroCostParams) ([]zeroCostRow, error) {
	value, err := p.Model.Load(job)
	if err != nil {
		return nil, err
	}
	cutter, ok := value.(model.Cutter)
	if !ok {
		return nil, p.lacksBlocks()
	}
	task, _ := p.task() // Check has seen any error.
	network, initial, err := cutter.Cut(task)
	if err != nil {
		return nil, err
	}
	if err := job.Reserve(zerocost.Bytes(network, p.Batch), "batch, shape or the model's size"); err != nil {
		return nil, err
	}
	given, err := initial.GivenWeights(network.Graph())
	if err != nil {
		return nil, err
	}
	draws := zerocost.Draw(network, p.Batch, p.Seed)
	if given != nil {
		draws.Weights = given
	}
	scores := zerocost.Score(job.For, network, draws, job.Progress)
	row := zeroCostRow{
		NASWOT:        new(finite(scores.NASWOT)),
		SynFlow:       new(finite(scores.SynFlow)),
		Expressivity:  new(finite(scores.Expressivity)),
		Progressivity: new(finite(scores.Progressivity)),
		Trainability:  new(finite(scores.Trainability)),
		Flops:         scores.MultiplyAdds,
	}
	if !math.IsNaN(finite(scores.ShortestPath)) {
		row.ShortestPath = new(int(scores.ShortestPath))
	}
	return []zeroCostRow{row}, nil
}
