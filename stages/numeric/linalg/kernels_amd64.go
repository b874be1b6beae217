package linalg

import "golang.org/x/sys/cpu"

func processorSets() []kernelSet { return []kernelSet{avx512Set(), avx2Set()} }

func avx512Set() kernelSet {
	set := portableSet()
	set.name = "avx512"
	set.supported = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2
	set.tileRows = 8
	set.readBytes = 1 // its loads are masked
	set.sparseBytes = 512
	installAVX512(&set)
	return set
}

func avx2Set() kernelSet {
	set := portableSet()
	set.name = "avx2"
	set.supported = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	set.tileRows = 6
	installAVX2(&set)
	return set
}
