package tagger

import (
	"bytes"
	"maps"
	"slices"
)

// OpenMapped opens any file as Open does a very large one.
func OpenMapped(path string) (*Model, error) { return open(path, 0) }

// WithSection returns a model file with one section replaced or added, and sound checksums.
func WithSection(file []byte, name string, data []byte) []byte {
	byName, err := readSections(file)
	if err != nil {
		panic(err)
	}
	byName[name] = data
	var sections []section
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sections = append(sections, section{name, byName[name]})
	}
	var out bytes.Buffer
	if err := writeSections(&out, sections); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// Sections returns a sound model file's sections by name.
var Sections = readSections
