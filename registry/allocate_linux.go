package registry

import "syscall"

// adviseHugePages takes memory that starts at a page, as Go's large arrays do.
func adviseHugePages(memory []byte) {
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // If the system declines, small pages serve.
}
