package postproc

import "math"

// forbidden is the score of a move that IOB2 does not allow. It is finite so that sums stay ordered.
const forbidden = -1e30

// lattice finds the best valid IOB2 path through one post's scores.
type lattice struct {
	n      int
	move   []float32 // [from][to]; row n is the start of a post, which allows what O allows and costs nothing
	weight []float32 // exp(move)
	free   []int32   // the tags that may follow any tag: all but the I tags
	tied   []tie     // the I tags
	// lead[a][b] is the most that being at b rather than a can gain on a move to a free tag.
	// A path at b that trails a by more can go on only to b's own I tag.
	lead []float32

	best, next []float32 // [n]
	back       []int32   // [tokens][n]
}

// tie is an I tag and the B tag of its type; besides that one, only itself may come before it.
type tie struct{ inside, begin int32 }

func newLattice(set tagset, transitions []float32) *lattice {
	n := len(set.labels)
	l := &lattice{
		n: n, move: make([]float32, (n+1)*n), weight: make([]float32, (n+1)*n), lead: make([]float32, n*n),
		best: make([]float32, n), next: make([]float32, n),
	}
	copy(l.move, transitions)
	for to, target := range set.labels {
		opener := -1
		for from, source := range set.labels {
			if target.role == inside && source == (label{begin, target.kind}) {
				opener = from
			}
		}
		if opener < 0 { // an I tag with no B tag has to open its own entities
			l.free = append(l.free, int32(to))
			continue
		}
		l.tied = append(l.tied, tie{int32(to), int32(opener)})
		for from := range n + 1 {
			if from != to && from != opener {
				l.move[from*n+to] = forbidden
			}
		}
	}
	for i, m := range l.move {
		l.weight[i] = float32(math.Exp(float64(m)))
	}
	for a := range n {
		for b := range n {
			lead := float32(forbidden)
			for _, to := range l.free {
				lead = max(lead, l.move[b*n+int(to)]-l.move[a*n+int(to)])
			}
			l.lead[a*n+b] = lead
		}
	}
	return l
}

// decode writes the best path for scores [len(path)][n], which is not empty.
func (l *lattice) decode(scores []float32, path []int32) {
	n := l.n
	l.back = resize(l.back, len(scores))
	best, next := l.best, l.next
	for j := range best {
		best[j] = scores[j] + l.move[n*n+j]
	}
	for t := 1; t < len(path); t++ {
		row, back := scores[t*n:][:n], l.back[t*n:][:n]
		top := argmax(best)
		peak := best[top] // subtracted, so that a long post loses no precision
		for _, j := range l.free {
			next[j], back[j] = l.move[top*n+int(j)]+row[j], int32(top)
		}
		for i, lead := range l.lead[top*n:][:n] {
			if from := best[i] - peak; from+lead > 0 {
				for _, j := range l.free {
					if s := from + l.move[i*n+int(j)] + row[j]; s > next[j] {
						next[j], back[j] = s, int32(i)
					}
				}
			}
		}
		for _, tie := range l.tied {
			j := int(tie.inside)
			s, from := best[tie.begin]+l.move[int(tie.begin)*n+j], tie.begin
			if stay := best[j] + l.move[j*n+j]; stay > s {
				s, from = stay, tie.inside
			}
			next[j], back[j] = s-peak+row[j], from
		}
		best, next = next, best
	}
	tag := int32(argmax(best))
	for t := len(path) - 1; t > 0; t-- {
		path[t], tag = tag, l.back[t*n+int(tag)]
	}
	path[0] = tag
}

func argmax(row []float32) int {
	top, peak := 0, row[0]
	for j, s := range row {
		if s > peak {
			top, peak = j, s
		}
	}
	return top
}

func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}
