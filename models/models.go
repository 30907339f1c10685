// Package models holds the model that ships inside the binaries.
package models

import (
	_ "embed" // for the directive below
	"unsafe"
)

// A string keeps the file in read-only memory, where it is paged in only as it is read.
//
//go:embed default.model
var defaultModel string

// Default returns the embedded model's file. The bytes are read-only.
func Default() []byte { return unsafe.Slice(unsafe.StringData(defaultModel), len(defaultModel)) }
