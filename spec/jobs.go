package spec

// A large sweep does not keep its jobs, which would take more memory than their rows. It keeps each one's cell and
// inputs, and decodes the rest again when it is asked for.

// fewJobs is the most that a stage keeps regardless. They take about 2 MB, and decoding them again would slow a run
// from the cache by a tenth.
const fewJobs = 8192

// A Place names one job of a stage, by its index in sweep order.
type Place struct {
	Stage *Stage
	Index int
}

// A jobList is what a stage keeps of its jobs.
type jobList struct {
	loader *loader
	cells  []int32 // for each job, the index of its value on each of the stage's axes
	// inputs has the places that the links lead to, job after job. Each job's end at its entry of inputEnds.
	inputs    []Place
	inputEnds []int32
	kept      map[int]*Job
	// latest is the last job that was decoded, which the next ones often take as an input.
	latest      *Job
	latestIndex int
}

// Job returns the stage's job at an index, with its parameters checked. It may be a new one each time.
func (s *Stage) Job(index int) *Job {
	s.loader.decoding.Lock()
	defer s.loader.decoding.Unlock()
	return s.job(index)
}

func (s *Stage) job(index int) *Job {
	if job := s.kept[index]; job != nil {
		return job
	}
	if s.latest == nil || s.latestIndex != index {
		job := s.decode(index)
		s.link(job, index)
		_ = s.Kind.CheckParams(job.Params) // It has passed before, but a check may also settle the parameters.
		s.latest, s.latestIndex = job, index
	}
	return s.latest
}

// Outline returns a job with only its stage and its coordinates, which is enough to name it.
func (s *Stage) Outline(index int) *Job {
	job := &Job{Stage: s, Coordinates: make([]any, len(s.axes))}
	for i, a := range s.axes {
		job.Coordinates[i] = a.value(int(s.cells[index*len(s.axes)+i])).coordinate()
	}
	return job
}

// Inputs returns the jobs that a job's Links lead to.
func (s *Stage) Inputs(index int) []Place {
	if index == 0 {
		return s.inputs[:s.inputEnds[0]]
	}
	return s.inputs[s.inputEnds[index-1]:s.inputEnds[index]]
}

func (s *Stage) addCell(c cell) {
	for _, a := range s.axes {
		s.cells = append(s.cells, int32(c[a.index]))
	}
	s.Jobs++
}

func (s *Stage) cell(index int) cell {
	c := make(cell, len(s.loader.axes))
	for i, a := range s.axes {
		c[a.index] = int(s.cells[index*len(s.axes)+i])
	}
	return c
}

// decode fills in a job's parameters. A mistake in them breaks the stage.
func (s *Stage) decode(index int) *Job {
	job := s.Outline(index)
	job.Params = s.Kind.NewParams()
	d := decoder{loader: s.loader, job: job, cell: s.cell(index)}
	for i, value := range s.values {
		if value != nil {
			d.param = &s.Kind.Params[i]
			d.decode(value, d.param.Field(job.Params))
		}
	}
	if d.failed {
		s.broken = true
	}
	return job
}

// link shows a job the parameters of its inputs.
func (s *Stage) link(job *Job, index int) {
	for i, input := range s.Inputs(index) {
		job.Links[i].Params = input.Stage.job(input.Index).Params
	}
}
