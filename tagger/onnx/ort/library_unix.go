//go:build !windows

package ort

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

func libraryName() string {
	if runtime.GOOS == "darwin" {
		return "libonnxruntime.dylib"
	}
	return "libonnxruntime.so.1"
}

func findSymbol(library, name string) (uintptr, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(handle, name)
}

// nativePath gives a path as a string of ORTCHAR_T.
func nativePath(path string) unsafe.Pointer { return unsafe.Pointer(cString(path)) }
