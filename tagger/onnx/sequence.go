package onnx

// A sequence is the words start to end of a batch, which the model reads at
// once. Only the scores of keepStart to keepEnd are used; the rest is context.
type sequence struct{ start, end, keepStart, keepEnd int32 }

// appendSequences covers the post of words first to last with sequences of at
// most room pieces, which overlap by up to a quarter of that. Word w has the
// pieces starts[w] to starts[w+1], and no more than a quarter of room. Every
// word is kept by one sequence, unless the whole post has no piece.
func appendSequences(dst []sequence, starts []int32, first, last, room int32) []sequence {
	if starts[first] == starts[last] {
		return dst
	}
	margin := room / 8
	for keep := first; keep < last; {
		q := sequence{start: keep, end: keep, keepStart: keep}
		for q.start > first && starts[keep]-starts[q.start-1] <= margin {
			q.start--
		}
		for q.end < last && starts[q.end+1]-starts[q.start] <= room {
			q.end++
		}
		q.keepEnd = q.end
		for q.end < last && starts[q.end]-starts[q.keepEnd-1] <= margin {
			q.keepEnd--
		}
		dst = append(dst, q)
		keep = q.keepEnd
	}
	return dst
}
