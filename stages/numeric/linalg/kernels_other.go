//go:build !amd64 && !arm64

package linalg

func processorSets() []kernelSet { return nil }
