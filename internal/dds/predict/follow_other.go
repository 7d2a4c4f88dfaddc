//go:build !amd64

package predict

func (f *field) improve(steps, points *swarm) { f.improvePlain(steps, points) }
