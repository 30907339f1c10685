// Package ort calls the part of ONNX Runtime's C API that a token classifier
// needs. The library is loaded at run time without cgo, so a build needs
// nothing installed.
package ort

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// LibraryVariable names the environment variable that holds the library's path.
const LibraryVariable = "TWEETNER_ONNXRUNTIME"

// ErrMissing is wrapped by the error for a library that cannot be loaded.
var ErrMissing = errors.New("cannot load ONNX Runtime")

// apiVersion is the oldest release, 1.17, whose API is asked for.
const apiVersion = 17

// A function is a position in the OrtApi table of onnxruntime_c_api.h. Releases
// only ever append to that table.
type function int

const (
	getErrorMessage                function = 2
	createEnv                      function = 3
	disableTelemetryEvents         function = 6
	createSession                  function = 7
	run                            function = 9
	createSessionOptions           function = 10
	disableMemPattern              function = 17
	setIntraOpNumThreads           function = 24
	sessionGetInputCount           function = 30
	sessionGetInputName            function = 36
	sessionGetOutputName           function = 37
	createTensorWithDataAsOrtValue function = 49
	getTensorMutableData           function = 51
	getTensorElementType           function = 60
	getTensorShapeElementCount     function = 64
	getTensorTypeAndShape          function = 65
	createCPUMemoryInfo            function = 69
	allocatorFree                  function = 76
	getAllocatorWithDefaultOptions function = 78
	releaseEnv                     function = 92
	releaseStatus                  function = 93
	releaseMemoryInfo              function = 94
	releaseSession                 function = 95
	releaseValue                   function = 96
	releaseTensorTypeAndShapeInfo  function = 99
	releaseSessionOptions          function = 100
	addSessionConfigEntry          function = 130
	appendExecutionProviderCUDAV2  function = 204
	createCUDAProviderOptions      function = 205
	releaseCUDAProviderOptions     function = 208
)

// api is the OrtApi table, as far as it is used.
type api [releaseCUDAProviderOptions + 1]uintptr

// apiBase is the start of OrtApiBase.
type apiBase struct{ getAPI uintptr }

// load opens the library. It is never unloaded: its threads outlive a session.
func load(path string) (*api, error) {
	// Official builds report usage to Microsoft unless this is set before they start.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return nil, err
	}
	path = cmp.Or(path, os.Getenv(LibraryVariable), libraryName())
	entry, err := findSymbol(path, "OrtGetApiBase")
	if err != nil {
		return nil, fmt.Errorf("%w: %v; run `pip install onnxruntime` (onnxruntime-gpu for a GPU) and set %s to the "+
			"library in that package's capi folder, or put a release from https://github.com/microsoft/onnxruntime/releases "+
			"on the library path", ErrMissing, err, LibraryVariable)
	}
	var getBase func() *apiBase
	purego.RegisterFunc(&getBase, entry)
	base := getBase()
	var getAPI func(version uint32) *api
	purego.RegisterFunc(&getAPI, base.getAPI)
	table := getAPI(apiVersion)
	if table == nil {
		return nil, fmt.Errorf("%w: %s is older than release 1.%d; upgrade it", ErrMissing, path, apiVersion)
	}
	return table, nil
}

// call runs a function that returns an OrtStatus. The directive keeps the Go
// memory behind each argument alive and in place until the call returns.
//
//go:uintptrescapes
func (a *api) call(f function, args ...uintptr) error {
	status, _, _ := purego.SyscallN(a[f], args...)
	if status == 0 {
		return nil
	}
	defer a.release(releaseStatus, status)
	var message func(status uintptr) string
	purego.RegisterFunc(&message, a[getErrorMessage])
	return errors.New(strings.TrimSpace(message(status)))
}

// release frees an object; ONNX Runtime accepts a null one.
func (a *api) release(f function, object uintptr) {
	_, _, _ = purego.SyscallN(a[f], object)
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(p *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
