package ort

import (
	"fmt"
	"syscall"
	"unicode/utf16"
	"unsafe"
)

func libraryName() string { return "onnxruntime.dll" }

func findSymbol(library, name string) (uintptr, error) {
	handle, err := syscall.LoadLibrary(library)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", library, err)
	}
	return syscall.GetProcAddress(handle, name)
}

// nativePath gives a path as a string of ORTCHAR_T.
func nativePath(path string) unsafe.Pointer {
	return unsafe.Pointer(&utf16.Encode([]rune(path + "\x00"))[0])
}
