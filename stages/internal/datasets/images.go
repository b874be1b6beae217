package datasets

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// imageParams are what the image datasets have in common.
type imageParams struct {
	Classes   []class `param:"classes" doc:"The classes to keep, by number. cifar10 also takes their names. An entry that is a list is one class. Default: all."`
	Normalize string  `param:"normalize" enum:"unit,standard" doc:"unit is pixel/255. standard gives each colour mean 0 and variance 1 over the training images."`
}

var imageDefaults = imageParams{Normalize: "unit"}

func (p *imageParams) standardizes() bool { return p.Normalize == "standard" }

// settle rewrites the classes as sorted numbers, so that every way to write them has one key.
// The dataset has count classes, which may have names.
func (p *imageParams) settle(count int, names []string) (err error) {
	if p.Classes == nil {
		for number := range count {
			p.Classes = append(p.Classes, class{strconv.Itoa(number)})
		}
	}
	asNumber := func(label string) (string, error) {
		number, err := strconv.Atoi(label)
		if err != nil {
			number = slices.Index(names, label)
		}
		switch {
		case number < 0 && names != nil:
			return "", registry.Faultf("classes", "unknown class %q: %s", label, registry.Suggest(label, names))
		case number < 0 || number >= count:
			return "", registry.Faultf("classes", "%s is not a number from 0 to %d", label, count-1)
		}
		return strconv.Itoa(number), nil
	}
	p.Classes, err = settleClasses(p.Classes, asNumber)
	return err
}

func (p *imageParams) facts(planes int) dataset.Facts {
	return dataset.Facts{
		Classes: len(p.Classes), Planes: planes, Labels: true, NoGradients: true, Learned: p.standardizes(),
	}
}

// A classMap gives, for each label that a file can have, the position of its class among the chosen ones, or leftOut.
type classMap [math.MaxUint8 + 1]int

const leftOut = -1

func (p *imageParams) classOf() (classOf classMap) {
	chosen := indexClasses(p.Classes)
	for label := range classOf {
		index, isChosen := chosen[strconv.Itoa(label)]
		if !isChosen {
			index = leftOut
		}
		classOf[label] = index
	}
	return classOf
}

// images collects the images of one split.
type images struct {
	pixels  []byte
	targets []float64
}

// add keeps an image, unless its class is leftOut.
func (s *images) add(pixels []byte, class int) {
	if class != leftOut {
		s.pixels = append(s.pixels, pixels...)
		s.targets = append(s.targets, float64(class))
	}
}

// An imageSet is both splits. An image is some planes of side × side pixels.
type imageSet struct {
	train, test  images
	planes, side int
}

func (p *imageParams) dataset(job *registry.Job, set imageSet) (*dataset.Dataset, []dataset.Description, error) {
	train, test := set.train, set.test
	differsFromFirst := func(class float64) bool { return class != train.targets[0] }
	if !slices.ContainsFunc(train.targets, differsFromFirst) {
		return nil, nil, errors.New("the training images have fewer than two of the classes")
	}
	inputs := &data.Inputs{
		Width:     set.planes * set.side * set.side,
		Side:      set.side,
		Pixels:    append(train.pixels, test.pixels...),
		Mean:      make([]float64, set.planes),
		Deviation: slices.Repeat([]float64{math.MaxUint8}, set.planes),
	}
	for plane := 0; p.standardizes() && plane < set.planes; plane++ {
		inputs.Mean[plane], inputs.Deviation[plane] = set.moments(job.For, plane)
	}
	n := len(train.targets)
	return described(job, &dataset.Dataset{
		Inputs:  inputs,
		Classes: classNames(p.Classes),
		Learned: p.standardizes(),
		Train:   dataset.Split{Rows: data.Range(0, n), Targets: train.targets},
		Test:    dataset.Split{Rows: data.Range(n, inputs.Len()), Targets: test.targets},
	})
}

// moments describes one plane of the training images. A constant plane gets the deviation 1.
// The sums are whole numbers that float64 holds exactly, so their order does not matter.
func (s imageSet) moments(par linalg.Parallel, plane int) (mean, deviation float64) {
	const imagesAtOnce = 1024
	area := s.side * s.side
	ones := slices.Repeat([]float64{1}, area)
	var sum, squares atomic.Int64
	par.Chunks(len(s.train.targets), imagesAtOnce, func(from, to int) {
		x := make([]float64, area)
		var ownSum, ownSquares float64
		for image := from; image < to; image++ {
			linalg.FromBytes(x, s.train.pixels[(image*s.planes+plane)*area:][:area], 0, 1)
			ownSum += linalg.Dot(x, ones)
			ownSquares += linalg.Dot(x, x)
		}
		sum.Add(int64(ownSum))
		squares.Add(int64(ownSquares))
	})
	count := float64(len(s.train.targets) * area)
	mean = float64(sum.Load()) / count
	variance := max(0, float64(squares.Load())/count-mean*mean)
	return mean, cmp.Or(math.Sqrt(variance), 1)
}
