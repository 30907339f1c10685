//go:build linux

package main

import (
	"math"

	"tweetner/internal/chart"
)

// plots returns, by file name, those that the sections measured so far allow.
func (r *report) plots() map[string]chart.Chart {
	plots := map[string]chart.Chart{}
	if c := r.speedAgainstF1(); len(c.Series) > 0 {
		plots["speed-f1.svg"] = c
	}
	if t := r.tables["latency"]; t != nil {
		plots["latency.svg"] = latencyChart(t)
	}
	return plots
}

func (r *report) speedAgainstF1() chart.Chart {
	c := chart.Chart{
		Title: "Speed against accuracy",
		X:     chart.Axis{Label: postsPerCPU, Log: true}, Y: chart.Axis{Label: streamF1},
	}
	for _, system := range []struct{ name, section, speed, accuracy string }{
		{"tweetner", "tag", tagAllCores, defaultModel},
		{"tweetner, AVX2 only", "tag", tagAVX2, defaultModel},
		{floatTransformer, "transformer", floatTransformer, floatTransformer},
		{int8Transformer, "transformer", int8Transformer, int8Transformer},
		{"spaCy sm", "tag", spacySmall, spacySmall},
		{"spaCy lg", "tag", spacyLarge, spacyLarge},
	} {
		p := chart.Point{X: r.tables[system.section].median(system.speed, postsPerCPU), Y: r.tables["accuracy"].median(system.accuracy, streamF1)}
		if !math.IsNaN(p.X + p.Y) {
			c.Series = append(c.Series, chart.Series{Name: system.name, Points: []chart.Point{p}, Scatter: true})
		}
	}
	return c
}

func latencyChart(t *table) chart.Chart {
	c := chart.Chart{
		Title: "Latency from produce to event",
		X:     chart.Axis{Label: offeredLoad}, Y: chart.Axis{Label: "Milliseconds", Log: true},
	}
	for _, p := range percentiles {
		series := chart.Series{Name: p.name}
		for _, load := range loads {
			series.Points = append(series.Points, chart.Point{X: t.median(load.name, offeredLoad), Y: t.median(load.name, p.name+", ms")})
		}
		c.Series = append(c.Series, series)
	}
	return c
}
