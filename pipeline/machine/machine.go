// Package machine describes the computer and the process that a run is in.
package machine

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// CPU names what the rounding of numbers depends on. It leaves out the host's
// name, since it goes into files that people share.
func CPU() string {
	brand := strings.Join(strings.Fields(cpuid.CPU.BrandName), " ")
	return fmt.Sprintf("%s, %s/%s", cmp.Or(brand, "unnamed CPU"), runtime.GOOS, runtime.GOARCH)
}

// Describe names what a timing depends on.
func Describe() string { return fmt.Sprintf("%s, %d cores", CPU(), runtime.GOMAXPROCS(0)) }
