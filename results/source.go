package results

import "embed"

// SourceCode is this package's source, which the keys of jobs cover.
//
//go:embed all:*
var SourceCode embed.FS
