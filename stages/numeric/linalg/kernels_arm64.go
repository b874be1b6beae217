package linalg

// Every arm64 processor has NEON.
func processorSets() []kernelSet {
	set := portableSet()
	set.name = "neon"
	set.tileRows = 6
	installNEON(&set)
	return []kernelSet{set}
}
