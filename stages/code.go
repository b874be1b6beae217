package stages

import (
	"embed"
	"reflect"

	"github.com/boundlab/boundlab/registry"
)

//go:embed all:*
var source embed.FS

// here is a type of this package, by which it learns its import path.
type here struct{}

func newCode() *registry.Code { return registry.NewCode(reflect.TypeFor[here]().PkgPath(), source) }

// identify gives built-in kinds the digests of their source, in place of the executable's.
func identify(kinds registry.Registry, code *registry.Code) {
	for _, kind := range kinds {
		kind.Code = func() string { return code.Digest(kind.Package()) }
		kind.ValueCode = func() string { return code.Digest(kind.Value.Elem().PkgPath()) }
	}
}
