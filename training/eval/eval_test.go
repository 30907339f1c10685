package eval_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"tweetner/internal/corpora"
	"tweetner/postproc"
	"tweetner/preprocess"
	"tweetner/training/corpus"
	"tweetner/training/eval"
	"tweetner/training/score"
)

func read(file string) (posts []corpus.Post) {
	err := corpus.Reader{Predictions: true}.Decode(strings.NewReader(file), "f", func(p corpus.Post) error {
		posts = append(posts, p)
		return nil
	})
	if err != nil {
		panic(err)
	}
	return posts
}

// names tags each token that it lists as an entity of one word.
type names map[string]string

func (n names) Tag(_ context.Context, tokens *preprocess.Tokens, out *postproc.Result) error {
	*out = postproc.Result{Bounds: []int32{0}}
	for i := range tokens.Posts() {
		for t := tokens.Bounds[i]; t < tokens.Bounds[i+1]; t++ {
			if kind, ok := n[tokens.Tokens[t].Text]; ok {
				out.Spans = append(out.Spans, postproc.Span{Start: t, End: t + 1, Type: kind, Confidence: 0.75})
			}
		}
		out.Bounds = append(out.Bounds, int32(len(out.Spans)))
	}
	return nil
}

const gold = "@ O\nada B-PER\nlikes O\nZelda O\nin O\n# O\nOslo B-LOC\n\nAcme B-ORG\nhires O\nBo B-PER\n\n"

func ExampleSet_Score() {
	tagger := names{"#Oslo": "location", "Acme": "corporation", "Zelda": "creative-work"}
	report, err := eval.NewSet(read(gold), eval.Stream()).Score(context.Background(), tagger)
	fmt.Printf("%.0f %.0f %v\n", report.Precision, report.Recall, err)
	// Output: 100 67 <nil>
}

func TestMeasures(t *testing.T) {
	tagger := names{
		"@ada": "person", "ada": "PER", "#Oslo": "location", "Oslo": "LOC", "#oslo": "location",
		"Zelda": "creative-work", "Acme": "group", "Bo": "location",
	}
	const copies = 500 // enough for several batches
	posts := read(strings.Repeat(gold, copies))
	for name, c := range map[string]struct {
		measure                  eval.Measure
		gold, predicted, correct int
	}{
		"as given":   {eval.Measure{}, 4, 5, 2},
		"coarse":     {eval.Measure{Coarse: true}, 4, 4, 3},
		"untyped":    {eval.Measure{Untyped: true}, 4, 5, 4},
		"stream":     {eval.Stream(), 3, 3, 2},
		"lower case": {eval.Measure{RunningText: true, Coarse: true, Case: strings.ToLower}, 3, 1, 1},
	} {
		report, err := eval.NewSet(posts, c.measure).Score(t.Context(), tagger)
		want := score.Counts{Gold: c.gold * copies, Predicted: c.predicted * copies, Correct: c.correct * copies}
		if err != nil || report.Counts != want {
			t.Errorf("%s: got %+v, %v; want %+v", name, report.Counts, err, want)
		}
		if want := math.Abs(report.Precision/100 - 0.75); math.Abs(report.ECE-want) > 1e-9 {
			t.Errorf("%s: calibration error %v, want %v", name, report.ECE, want)
		}
	}
}

func TestAnotherTokenizersSpansCountByTheirCharacters(t *testing.T) {
	predicted := read(`{"text":"@ada likes Zelda in #Oslo","spans":[{"start":1,"end":4,"label":"PERSON"},{"start":21,"end":25,"label":"GPE"}]}
{"text":"Acme hires Bo","spans":[{"start":0,"end":3,"label":"ORG"}]}`)
	report, err := eval.NewSet(read(gold), eval.Stream()).Compare(predicted, "p")
	if want := (score.Counts{Gold: 3, Predicted: 2, Correct: 1}); err != nil || report.Counts != want {
		t.Errorf("got %+v, %v; want %+v", report.Counts, err, want)
	}
}

func TestPredictionsMustBeOfTheSamePosts(t *testing.T) {
	for file, want := range map[string]string{
		strings.Replace(gold, "hires", "fires", 1): `p:9: word 2 of the post is "fires"`,
		strings.Replace(gold, "Bo B-PER", "", 1):   "p:9: the post has 2 words, but 3",
		gold + "more O\n":                          "p: 3 posts where the gold file has 2",
	} {
		if _, err := eval.NewSet(read(gold), eval.Measure{}).Compare(read(file), "p"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAccuracyComparesTagsAsWrittenUnlessGoldIsIOB1(t *testing.T) {
	predicted := read("in O\nOslo I-LOC\n")
	for gold, want := range map[string]float64{"in O\nOslo B-LOC\n": 50, "in O\nOslo I-LOC\n": 100} {
		report, err := eval.NewSet(read(gold), eval.Measure{}).Compare(predicted, "p")
		if err != nil || report.Accuracy != want || report.F1 != 100 {
			t.Errorf("%q: got %+v, %v", gold, report.Report, err)
		}
	}
}

func TestPublishedScoresOfWNUT2017(t *testing.T) {
	posts, err := corpus.Read(corpora.Shared(t, "data/wnut17/emerging.test.annotated"))
	if err != nil {
		t.Fatal(err)
	}
	set := eval.NewSet(posts, eval.Measure{})
	for name, want := range map[string]float64{"uh_ritual": 41.86, "spinningbytes.txt": 40.78, "arcada": 39.98, "drexel_cci": 26.30} {
		predicted, err := corpus.Read(corpora.Shared(t, "data/wnut17/submissions/"+name))
		if err != nil {
			t.Fatal(err)
		}
		if report, err := set.Compare(predicted, name); err != nil || math.Abs(report.F1-want) > 0.005 {
			t.Errorf("%s: got %.3f, %v; want %.2f", name, report.F1, err, want)
		}
	}
}
