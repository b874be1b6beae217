package runner

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// pieces is one job's registry.PieceStore.
type pieces struct {
	run *run
	job *job
	saw func(registry.Digest, []byte)
}

func (p pieces) key(piece any, name []any) (string, error) {
	text, err := json.Marshal(name)
	lines := slices.Concat(p.run.stages[p.job.Job.Stage].kindLines(), []string{fmt.Sprintf("%T\t%s", piece, text)})
	return keyOf(lines), err
}

func (p pieces) Keep(piece any, name []any) error {
	key, err := p.key(piece, name)
	if err != nil {
		return fmt.Errorf("a piece of its work cannot be named: %w", err)
	}
	packed, err := cache.Pack(piece)
	if err != nil {
		return fmt.Errorf("a piece of its work cannot be stored: %w", err)
	}
	return p.run.fatal(p.run.cache.Pieces().Put(key, cache.Entry{Value: packed}))
}

func (p pieces) Recall(piece any, name []any) bool {
	key, err := p.key(piece, name)
	if err != nil || p.job.forced {
		return false
	}
	entry, found := p.run.cache.Pieces().Get(key, true)
	return found && cache.Packed(entry.Value).Unpack(piece) == nil
}
