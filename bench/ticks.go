//go:build linux

package main

import (
	"fmt"
	"os"
)

// ticks is the time that has passed on all cores, and the part of it in which a virtual machine's host ran something else.
type ticks struct{ all, stolen float64 }

func readTicks() (ticks, error) {
	stat, err := os.ReadFile("/proc/stat")
	if err != nil {
		return ticks{}, err
	}
	var user, nice, system, idle, waiting, irq, softIRQ, stolen float64
	_, err = fmt.Sscan(string(stat), new(string), &user, &nice, &system, &idle, &waiting, &irq, &softIRQ, &stolen)
	return ticks{user + nice + system + idle + waiting + irq + softIRQ + stolen, stolen}, err
}
