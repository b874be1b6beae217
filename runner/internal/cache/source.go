package cache

import (
	"embed"
	"reflect"
	"sync"

	"github.com/boundlab/boundlab/registry"
)

//go:embed all:*
var source embed.FS

// Code is the digest of the code that stores results.
// Every key covers it, so an entry is only read by the code that wrote it.
var Code = sync.OnceValue(func() string {
	here := reflect.TypeFor[Cache]().PkgPath()
	return registry.NewCode(here, source).Digest(here)
})
