//go:build !amd64

package simcamera

func (s *sight) locateMost([]place, []ray) int { return 0 }
