package registry

// A PieceStore holds pieces of jobs' work. The runner provides it. Use Job.Keep, Job.Recall and Job.SaveAs.
type PieceStore interface {
	Keep(piece any, name []any) error
	Recall(piece any, name []any) bool
	KeepFile(content []byte) (Digest, error)
}

// Keep puts a finished piece of a long job in the cache, where Recall finds it after an interruption, or from
// another job of the same kind. It may be called from several threads at once.
//
// The piece is a pointer. Its exported fields are stored, and it may be Bulky. The name is any values that JSON can
// hold, and must cover all that decides the piece but the stage's kind and code, which the runner adds. An Input or
// a File in it stands for its content:
//
//	var m member
//	if !job.Recall(&m, p.Run, p.Seed, i) {
//		m = train(i)
//		err = job.Keep(&m, p.Run, p.Seed, i)
//	}
func (j *Job) Keep(piece any, name ...any) error {
	if j.Pieces == nil {
		return nil
	}
	return j.Pieces.Keep(piece, name)
}

// Recall fills in a piece that Keep stored under the same name and type, and reports whether there was a sound one.
// It finds none for a job that is forced or verified.
func (j *Job) Recall(piece any, name ...any) bool {
	return j.Pieces != nil && j.Pieces.Recall(piece, name)
}
