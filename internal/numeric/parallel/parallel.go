// Package parallel spreads numbered pieces of work over all cores.
//
// Pieces finish in any order. For results that do not depend on the number of
// cores, let piece i write only to slot i, and combine the slots afterwards.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls work(i) for each i in [0, n). It stops early when ctx ends or a
// piece fails, and returns the error of the lowest failing piece. A panic in a
// piece is raised again in the caller.
func For(ctx context.Context, n int, work func(i int) error) error {
	return ForWith(ctx, n, func() struct{} { return struct{}{} }, func(_ struct{}, i int) error { return work(i) })
}

// Each is For for short work that can neither fail nor be cancelled.
func Each(n int, work func(i int)) {
	_ = For(context.Background(), n, func(i int) error { work(i); return nil })
}

// ForWith is For with scratch space: each worker calls newScratch once, and
// passes the result to all of its pieces.
func ForWith[Scratch any](ctx context.Context, n int, newScratch func() Scratch, work func(scratch Scratch, i int) error) error {
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		mu       sync.Mutex
		failedAt = n
		failure  error
		panicked string
	)
	worker := func() {
		defer func() {
			if r := recover(); r != nil {
				next.Store(int64(n))
				mu.Lock()
				defer mu.Unlock()
				panicked = fmt.Sprintf("%v\n\n%s", r, debug.Stack())
			}
		}()
		scratch := newScratch()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = work(scratch, i)
			}
			if err != nil {
				next.Store(int64(n))
				mu.Lock()
				if i < failedAt {
					failedAt, failure = i, err
				}
				mu.Unlock()
			}
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(worker)
	}
	worker()
	workers.Wait()
	if panicked != "" {
		panic(panicked)
	}
	return failure
}

// Batches calls work on consecutive ranges of size items that cover n. Each goroutine has its own scratch space.
func Batches[Scratch any](ctx context.Context, n, size int, work func(scratch *Scratch, first, end int)) error {
	return ForWith(ctx, (n+size-1)/size, func() *Scratch { return new(Scratch) }, func(scratch *Scratch, i int) error {
		work(scratch, i*size, min(n, (i+1)*size))
		return nil
	})
}
