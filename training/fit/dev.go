package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"tweetner/postproc"
	"tweetner/preprocess"
	"tweetner/training/corpus"
	"tweetner/training/eval"
	"tweetner/training/score"
)

// devSets is the posts that choose the epoch and the calibration.
type devSets struct {
	sets    []*eval.Set
	longest int // post, in tokens
}

func readDev(ctx context.Context, data *Data, how Posts, tags []string) (*devSets, error) {
	d := &devSets{}
	for _, source := range data.Dev {
		var posts []corpus.Post
		if err := source.Scan(func(p corpus.Post) error { posts = append(posts, p); return nil }); err != nil {
			return nil, err
		}
		measure, foreign, err := measureFor(posts, how, tags)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
		if len(foreign) > 0 {
			data.note("%s: the training posts have no %s, so every one counts as missed", source.Name, strings.Join(foreign, " or "))
		}
		set := eval.NewSet(posts, measure)
		if _, err := set.Score(ctx, d); err != nil {
			return nil, err
		}
		d.sets = append(d.sets, set)
	}
	return d, nil
}

// measureFor scores a dev set on its own types, and lists those that the model lacks. A set that has
// none of the model's, but only person, location and organisation, is scored on those three.
func measureFor(posts []corpus.Post, how Posts, tags []string) (measure eval.Measure, foreign []string, err error) {
	measure = eval.Measure{RunningText: how.Retokenize, Untyped: how.Untyped}
	shared := false
	for _, post := range posts {
		if how.Retokenize {
			post = corpus.Retokenize(post)
		}
		for _, tag := range post.Tags {
			switch tag = how.tag(tag); {
			case tag[0] != 'B':
			case slices.Contains(tags, tag):
				shared = true
			case !slices.Contains(foreign, tag[2:]):
				foreign = append(foreign, tag[2:])
			}
		}
	}
	switch {
	case shared:
		return measure, foreign, nil
	case len(foreign) == 0:
		return measure, nil, errors.New("the dev posts hold no entity, mentions aside, so they cannot choose a model; move some labelled posts there")
	case slices.ContainsFunc(foreign, func(name string) bool { return name != "PER" && name != "LOC" && name != "ORG" }),
		!slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(foreign, coarseKind(tag)) }):
		return measure, nil, fmt.Errorf("the dev posts' types (%s) are not in the training posts", strings.Join(foreign, ", "))
	}
	measure.Coarse = true
	return measure, nil, nil
}

// Tag finds no entity. It notes the longest post, as a set tokenises it.
func (d *devSets) Tag(_ context.Context, tokens *preprocess.Tokens, out *postproc.Result) error {
	for i := range tokens.Posts() {
		d.longest = max(d.longest, len(tokens.Post(i)))
	}
	*out = postproc.Result{Bounds: make([]int32, tokens.Posts()+1)}
	return nil
}

// score returns each set's report and the mean of their measure.
func (d *devSets) score(ctx context.Context, l *learner) (reports []eval.Report, mean float64, err error) {
	for _, set := range d.sets {
		report, err := set.Score(ctx, l)
		if err != nil {
			return nil, 0, err
		}
		value := report.F1
		if l.recipe.Training.Measure == "accuracy" {
			value = report.Accuracy
		}
		reports, mean = append(reports, report), mean+value/float64(len(d.sets))
	}
	return reports, mean, nil
}

// calibrate trades precision against recall, then fits the entities' confidence
// to all the sets together: one of a few hundred entities misses by points.
func (d *devSets) calibrate(ctx context.Context, l *learner) error {
	if outside := slices.Index(l.tags, "O"); outside >= 0 {
		if err := d.shiftOutside(ctx, l, &l.network.outputBias()[outside]); err != nil {
			return err
		}
	}
	reports, _, err := d.score(ctx, l)
	var guesses []score.Guess
	for _, report := range reports {
		guesses = append(guesses, report.Guesses...)
	}
	l.calibration = fitCalibration(guesses)
	return err
}

// shiftOutside moves the bias of O to where dev scores best. Each shift is
// judged with its two neighbours, since a small dev set has lucky spots.
func (d *devSets) shiftOutside(ctx context.Context, l *learner, bias *float32) (err error) {
	const step, lowest = 0.25, -10
	var means [16]float64
	trained := *bias
	for i := range means {
		*bias = trained + step*float32(lowest+i)
		if _, means[i], err = d.score(ctx, l); err != nil {
			return err
		}
	}
	around := func(i int) float64 { return means[i-1] + means[i] + means[i+1] }
	best := -lowest
	for i := 1; i < len(means)-1; i++ {
		if around(i) > around(best) {
			best = i
		}
	}
	*bias = trained + step*float32(lowest+best)
	return nil
}

// fitCalibration is Platt scaling: a logistic regression on the confidence's
// logit, with a prior that holds it near the identity when guesses are few.
// The slope stays positive, or chance could rank the surest entities last.
func fitCalibration(guesses []score.Guess) postproc.Calibration {
	const prior, leastSlope = 2.0, 0.1
	slope, bias := 1.0, 0.0
	// p(1-p) is at most 1/4. Newton's method with that bound for its curvature cannot overshoot.
	ss, sb, bb := prior, 0.0, prior
	logits := make([]float64, len(guesses))
	for i, guess := range guesses {
		x := postproc.Logit(float32(guess.Confidence))
		logits[i], ss, sb, bb = x, ss+x*x/4, sb+x/4, bb+0.25
	}
	for range 300 {
		dSlope, dBias := prior*(slope-1), prior*bias
		for i, x := range logits {
			miss := 1 / (1 + math.Exp(-slope*x-bias))
			if guesses[i].Right {
				miss--
			}
			dSlope, dBias = dSlope+miss*x, dBias+miss
		}
		step := min((bb*dSlope-sb*dBias)/(ss*bb-sb*sb), slope-leastSlope)
		slope, bias = slope-step, bias-(dBias-sb*step)/bb
	}
	return postproc.Calibration{Slope: float32(slope), Bias: float32(bias)}
}
