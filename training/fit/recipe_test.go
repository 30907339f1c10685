package fit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBuiltInRecipesLoad(t *testing.T) {
	for _, name := range RecipeNames() {
		if _, err := LoadRecipe(name, nil); err != nil {
			t.Error(err)
		}
	}
}

func TestRecipeLayers(t *testing.T) {
	file := writeFile(t, "\ufeffextends: distil\r\nseed: 7\r\nnetwork:\r\n  dilations: [1, 3]\r\n")
	r, err := LoadRecipe(file, map[string]any{"seed": 9, "training.rate": 0.5})
	if err != nil {
		t.Fatal(err)
	}
	if r.Seed != 9 || r.Training.Rate != 0.5 || !slices.Equal(r.Network.Dilations, []int{1, 3}) || r.Posts.DropEmpty == 0 || r.Network.Units != 128 {
		t.Errorf("got %+v", r)
	}
}

func TestBadRecipesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"extends: default\nnetwork:\n  unit: 3":        "line 3: field unit not found",
		"extends: default\nnetwork: {width: 4}":        "network.width must be odd",
		"extends: default\nnetwork: {units: 64}":       "network.residual needs",
		"extends: default\ntraining: {rate: .nan}":     "training.rate is NaN",
		"extends: default\ntraining: {optimiser: rms}": `training.optimiser is "rms"`,
		"extends: default\n---\nseed: 2":               "more than one YAML document",
		"extends: other":                               `extends is "other"`,
		"":                                             "name is missing",
	} {
		if _, err := LoadRecipe(writeFile(t, text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := LoadRecipe("default", map[string]any{"training.epoch": 3}); err == nil || !strings.Contains(err.Error(), "training.epoch") {
		t.Errorf("a misspelt override gave %v", err)
	}
}

func TestWordLists(t *testing.T) {
	names, err := ReadNames("group", writeFile(t, "\ufeff[dunkel]\r\n\r\nAT&amp;T Five\r\n{\"x\r\n"))
	if err != nil || len(names.Names) != 3 || !slices.Equal(names.Names[1], []string{"AT&T", "Five"}) {
		t.Errorf("got %q, %v", names.Names, err)
	}
	clusters, err := ReadClusters(writeFile(t, "01\tParis\t12\r\n10\tlol\r\n"))
	if err != nil || clusters["paris"] != "01" || clusters["lol"] != "10" {
		t.Errorf("got %v, %v", clusters, err)
	}
	if _, err := ReadClusters(writeFile(t, "01\tparis\nlol\t10\n")); err == nil || !strings.Contains(err.Error(), "file:2: expected a path") {
		t.Errorf("swapped columns gave %v", err)
	}
	if _, err := ReadNames("group", writeFile(t, "\n")); err == nil {
		t.Error("an empty list was accepted")
	}
}

func FuzzWordLists(f *testing.F) {
	f.Add("01\tparis\t3\n\n1\t\u00a0\n")
	f.Fuzz(func(t *testing.T, text string) {
		path := writeFile(t, text)
		clusters, _ := ReadClusters(path)
		for word, cluster := range clusters {
			if cluster == "" || strings.Trim(cluster, "01") != "" {
				t.Errorf("%q has the path %q", word, cluster)
			}
		}
		names, _ := ReadNames("x", path)
		if slices.ContainsFunc(names.Names, func(name []string) bool { return len(name) == 0 }) {
			t.Error("a name has no token")
		}
	})
}
