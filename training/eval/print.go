package eval

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"tweetner/internal/chart"
	"tweetner/training/score"
)

// Print writes the report as a table by type, with the other figures below it.
func (r Report) Print(w io.Writer) error {
	var b strings.Builder
	width := len("untyped")
	for name := range r.Types {
		width = max(width, utf8.RuneCountInString(name))
	}
	row := func(name string, s score.Scores) {
		fmt.Fprintf(&b, "%-*s  %9.2f  %6.2f  %6.2f  %6d  %9d  %7d\n", width, name, s.Precision, s.Recall, s.F1, s.Gold, s.Predicted, s.Correct)
	}
	fmt.Fprintf(&b, "%-*s  precision  recall      F1    gold  predicted  correct\n", width, "")
	if len(r.Types) > 1 {
		for _, name := range r.TypeNames() {
			row(name, r.Types[name])
		}
	}
	row("all", r.Scores)
	if r.Untyped != r.Scores {
		row("untyped", r.Untyped)
	}
	fmt.Fprintf(&b, "\ntoken accuracy %.2f%% of %d tokens in %d posts\n", r.Accuracy, r.Tokens, r.Posts)
	if len(r.Guesses) > 0 {
		fmt.Fprintf(&b, "expected calibration error %.3f\n", r.ECE)
	}
	if r.Repairs != [2]int{} {
		fmt.Fprintf(&b, "repair rule 1 fired %d times and rule 2 %d times\n", r.Repairs[0], r.Repairs[1])
	}
	for _, stage := range r.Stages {
		fmt.Fprintf(&b, "  %-16s  F1 %.2f, token accuracy %.2f%%\n", stage.Name, stage.F1, stage.Accuracy)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Chart plots precision against recall as the least confidence rises.
func (r Report) Chart() chart.Chart {
	var curve chart.Series
	for i, p := range r.Curve {
		point := chart.Point{X: p.Recall, Y: p.Precision}
		if i%2 == 0 && (i+2 >= len(r.Curve) || r.Curve[i+2].Recall < p.Recall-0.5) { // crowded labels would overlap
			point.Label = fmt.Sprintf("%.1f", p.MinConfidence)
		}
		curve.Points = append(curve.Points, point)
	}
	return chart.Chart{
		Title: "Precision against recall, by --min-confidence",
		X:     chart.Axis{Label: "recall (%)"}, Y: chart.Axis{Label: "precision (%)"},
		Series: []chart.Series{curve},
	}
}
