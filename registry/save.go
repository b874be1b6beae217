package registry

import "errors"

// A SavedFile is a file of one job. Its content waits in the cache until the run's results are written.
type SavedFile struct {
	_      struct{} `cbor:",toarray"`
	Name   string   // TAG.EXTENSION
	Digest Digest
}

// Save adds the file STAGE.extension to the output. It is for a stage that runs once.
func (j *Job) Save(extension string, content []byte) {
	if j.Output.Files == nil {
		j.Output.Files = map[string][]byte{}
	}
	j.Output.Files[extension] = content
}

// SaveAs adds one of any number of files to the job's output, and keeps none of the content in memory. The tag
// tells it from the job's other files, as "t=5" does, and may be empty. The file is written as
// STAGE/AXES,TAG.EXTENSION, or as STAGE.EXTENSION if there are neither axes nor a tag.
//
// It returns the text for a column that About.FileColumns names, which the runner replaces with that path.
// Call it from one thread at a time.
func (j *Job) SaveAs(tag, extension string, content []byte) (cell string, err error) {
	file := SavedFile{Name: tag + "." + extension}
	if j.Pieces == nil {
		return "", errors.New("only a job that a runner started can save files")
	}
	if file.Digest, err = j.Pieces.KeepFile(content); err != nil {
		return "", err
	}
	j.Output.Saved = append(j.Output.Saved, file)
	return file.Name, nil
}
