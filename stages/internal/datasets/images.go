package datasets

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// imageParams are what the image datasets have in common.
type imageParams struct {
	Classes   []class `param:"classes" doc:"The classes to keep, by number or, for CIFAR-10, by name. An entry that is a list is one class. Default: all."`
	Normalize string  `param:"normalize" enum:"unit,standard" doc:"unit is pixel/255. standard gives each colour mean 0 and variance 1 over the training images."`
}

var imageDefaults = imageParams{Normalize: "unit"}

// settle rewrites the classes as sorted numbers, so that every way to write them has one key.
func (p *imageParams) settle(count int, names []string) (err error) {
	if p.Classes == nil {
		for number := range count {
			p.Classes = append(p.Classes, class{strconv.Itoa(number)})
		}
	}
	p.Classes, err = settleClasses(p.Classes, func(label string) (string, error) {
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
	})
	return err
}

func (p *imageParams) facts(planes int) dataset.Facts {
	return dataset.Facts{
		Classes: len(p.Classes), Planes: planes, Labels: true, NoGradients: true, Learned: p.Normalize == "standard",
	}
}

// images collects the images of one split.
type images struct {
	pixels  []byte
	targets []float64
}

// add keeps an image, unless its class is −1.
func (s *images) add(pixels []byte, class int) {
	if class >= 0 {
		s.pixels = append(s.pixels, pixels...)
		s.targets = append(s.targets, float64(class))
	}
}

// classOf maps a file's labels to the kept classes, and the others to −1.
func (p *imageParams) classOf() (classes [256]int) {
	for label := range classes {
		classes[label] = slices.IndexFunc(p.Classes, func(c class) bool { return slices.Contains(c, strconv.Itoa(label)) })
	}
	return classes
}

func (p *imageParams) dataset(
	job *registry.Job, train, test images, planes, side int,
) (*dataset.Dataset, []dataset.Description, error) {
	if !slices.ContainsFunc(train.targets, func(class float64) bool { return class != train.targets[0] }) {
		return nil, nil, errors.New("the training images have fewer than two of the classes")
	}
	inputs := &data.Inputs{Width: planes * side * side, Side: side, Pixels: append(train.pixels, test.pixels...)}
	for plane := range planes {
		mean, deviation := 0.0, 255.0
		if p.Normalize == "standard" {
			mean, deviation = moments(train.pixels, plane, planes, side*side)
		}
		inputs.Mean = append(inputs.Mean, mean)
		inputs.Deviation = append(inputs.Deviation, deviation)
	}
	n := len(train.targets)
	d := &dataset.Dataset{
		Inputs: inputs, Classes: classNames(p.Classes), Learned: p.Normalize == "standard",
		Train: dataset.Split{Rows: data.Range(0, n), Targets: train.targets},
		Test:  dataset.Split{Rows: data.Range(n, n+len(test.targets)), Targets: test.targets},
	}
	return described(job, d)
}

func moments(pixels []byte, plane, planes, area int) (mean, deviation float64) {
	var sum, squares int
	for start := plane * area; start < len(pixels); start += planes * area {
		for _, pixel := range pixels[start : start+area] {
			sum += int(pixel)
			squares += int(pixel) * int(pixel)
		}
	}
	count := float64(len(pixels) / planes)
	mean = float64(sum) / count
	return mean, cmp.Or(math.Sqrt(max(0, float64(squares)/count-mean*mean)), 1)
}
