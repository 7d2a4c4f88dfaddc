package square

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2

//go:noescape
func compareVector(sums *Sums, source, target, shape *float32, pitch int, fx, fy float32)
