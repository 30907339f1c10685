package chart

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSaveDrawsEveryNameAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plot.svg")
	err := Chart{
		Title: "F1 <by> size", X: Axis{Label: "posts", Log: true}, Y: Axis{Label: "F1"},
		Series: []Series{{Name: "a & b", Points: []Point{{X: 100, Y: 30}, {X: 10000, Y: 42, Label: "best"}}}},
	}.Save(path)
	if err != nil {
		t.Fatal(err)
	}
	svg, _ := os.ReadFile(path)
	for _, want := range []string{"F1 &lt;by&gt; size", "a &amp; b", ">best<", ">1000<", ">36<", "Sans,Arial"} {
		if !strings.Contains(string(svg), want) {
			t.Errorf("the plot lacks %s", want)
		}
	}
}

func TestSaveRefusesWhatCannotBeDrawn(t *testing.T) {
	point := []Series{{Points: []Point{{X: 0, Y: 1}}}}
	for name, c := range map[string]Chart{
		"empty.svg": {},
		"log.svg":   {X: Axis{Log: true}, Series: point},
		"plot.txt":  {Series: point},
	} {
		if err := c.Save(filepath.Join(t.TempDir(), name)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
