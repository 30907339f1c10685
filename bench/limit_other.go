//go:build linux && !amd64

package main

func multiplyOnly() float64 { panic("VPDPBUSD needs an x86 processor") }
