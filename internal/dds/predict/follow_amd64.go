package predict

import "golang.org/x/sys/cpu"

func (f *field) improve(steps, points *swarm) {
	if !cpu.X86.HasAVX2 {
		f.improvePlain(steps, points)
		return
	}
	improveAVX2(f, steps, points, &[...]float32{0.5, 1, farthest, -farthest})
}

//go:noescape
func improveAVX2(f *field, steps, points *swarm, constants *[4]float32)
