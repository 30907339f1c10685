package postproc

import "math"

// Calibration maps an entity's probability p under the model to the share of such entities that are
// right: sigmoid(Slope*logit(p) + Bias). The zero value leaves p as it is.
type Calibration struct{ Slope, Bias float32 }

// Apply returns the calibrated confidence for p.
func (c Calibration) Apply(p float32) float32 {
	if c == (Calibration{}) {
		return p
	}
	return float32(1 / (1 + math.Exp(-float64(c.Slope)*Logit(p)-float64(c.Bias))))
}

// Logit is the log of the odds of p, kept finite at 0 and 1.
func Logit(p float32) float64 {
	q := min(max(float64(p), 1e-6), 1-1e-6)
	return math.Log(q / (1 - q))
}

// negligible is how far a score may trail a token's best before its probability counts as zero.
const negligible = -16

// likelihoods writes exp(row - max(row)) to dst.
func likelihoods(dst, row []float32) {
	peak := row[argmax(row)]
	for j, s := range row {
		dst[j] = 0
		if s-peak > negligible {
			dst[j] = float32(math.Exp(float64(s - peak)))
		}
	}
}

// softmaxConfidence is the probability that every token of scores [tokens][tags] is of the given type.
func (d *Decoder) softmaxConfidence(scores []float32, kind int32) float32 {
	p, n := float32(1), len(d.set.labels)
	for ; len(scores) > 0; scores = scores[n:] {
		likelihoods(d.emit, scores[:n])
		var all, ours float32
		for j, l := range d.set.labels {
			all += d.emit[j]
			if l.role != outside && l.kind == kind {
				ours += d.emit[j]
			}
		}
		p *= ours / all
	}
	return p
}

// pathConfidence is the probability of exactly this entity, tokens start to stop of a post, among
// all valid paths that agree with the best one from two tokens away on either side. Farther tokens
// hardly move it, and leaving them out keeps the cost to the entity's own length.
func (d *Decoder) pathConfidence(scores []float32, start, stop int) float32 {
	l, n, path := d.lattice, d.lattice.n, d.path
	first, last := max(start-1, 0), min(stop+1, len(path))
	before := n
	if first > 0 {
		before = int(path[first-1])
	}
	// Forward sums over every path, and over those that hold the entity.
	all, ours := d.all, d.ours
	copy(all, l.weight[before*n:][:n])
	copy(ours, all)
	for t := first; t < last; t++ {
		if t > first {
			l.advance(all, d.emit)
			l.advance(ours, d.emit)
		}
		likelihoods(d.emit, scores[t*n:][:n])
		var total float32
		for j, e := range d.emit {
			all[j] *= e
			total += all[j]
			ours[j] *= e
			if t >= start && t < stop && j != int(path[t]) || t == stop && continues(d.labels[t-1], d.set.labels[j]) {
				ours[j] = 0
			}
		}
		if total == 0 {
			return 0
		}
		for j := range all {
			all[j] /= total
			ours[j] /= total
		}
	}
	var sumAll, sumOurs float32
	for j := range all {
		w := float32(1)
		if last < len(path) {
			w = l.weight[j*n+int(path[last])]
		}
		sumAll += float32(all[j] * w)
		sumOurs += float32(ours[j] * w)
	}
	if sumAll == 0 {
		return 0
	}
	return min(sumOurs/sumAll, 1)
}

// advance carries forward sums across one move, in place.
func (l *lattice) advance(sums, scratch []float32) {
	copy(scratch, sums)
	clear(sums)
	for i, s := range scratch {
		if s != 0 {
			for j, w := range l.weight[i*l.n:][:len(sums)] {
				sums[j] += float32(s * w) // the conversion stops a fused multiply-add, which would differ between processors
			}
		}
	}
}
