package report

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"maps"
	"slices"
)

//go:embed *.go *.html *.css *.js
var code embed.FS

// Recipe identifies all that decides the page but for the rows of its tables. With their digests, it lets a run
// keep the page that its folder has.
func (r Report) Recipe() string {
	sum := sha256.New()
	files, _ := code.ReadDir(".") // What is embedded can be read.
	for _, file := range files {
		content, _ := code.ReadFile(file.Name())
		sum.Write(content)
	}
	for _, s := range r.Stages {
		for _, stream := range s.streams() {
			for _, c := range stream.Head.Columns {
				fmt.Fprintf(sum, "%#v", c.Field)
			}
		}
		for _, extension := range slices.Sorted(maps.Keys(s.Files)) {
			fmt.Fprintf(sum, "%s %x", extension, sha256.Sum256(s.Files[extension]))
		}
		s.Tables, s.Further, s.Files = nil, nil, nil
		fmt.Fprintf(sum, "%#v", s)
	}
	r.Stages = nil
	fmt.Fprintf(sum, "%#v", r)
	return fmt.Sprintf("%x", sum.Sum(nil))
}
