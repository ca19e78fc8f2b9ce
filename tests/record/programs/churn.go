// Prints its count of collections, and the milliseconds of their pauses.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

// Outgrows its stack, so that Go moves the stack while the call is open.
//
//go:noinline
func descend(depth int) int {
	var room [100]int
	room[depth%len(room)] = depth
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + room[depth%7]
}

// May wake on another thread.
//
//go:noinline
func nap() {
	time.Sleep(2 * time.Millisecond)
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	table := make([]*[25]*int, 100000)
	var stats runtime.MemStats
	for round := 0; round < rounds; round++ {
		done := make(chan int)
		go func() { done <- descend(199) }()
		<-done
		for i := range table {
			table[i] = new([25]*int)
		}
		nap()
		runtime.ReadMemStats(&stats) // stops the world, and is no collection
	}
	runtime.GC()
	runtime.ReadMemStats(&stats)
	fmt.Println(stats.NumGC, float64(stats.PauseTotalNs)/1e6)
}
