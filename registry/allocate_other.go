//go:build !linux

package registry

// adviseHugePages does nothing, since only Linux takes the advice.
func adviseHugePages([]byte) {}
