package word2vec

import (
	"math"
	"math/bits"
)

// keepChances returns the chance, out of 2^32-1, that each word survives subsampling. The formula
// is the original program's, which differs a little from its paper's.
func keepChances(counts []int64, sample float64) []uint32 {
	var total float64
	for _, count := range counts {
		total += float64(count)
	}
	keep := make([]uint32, len(counts))
	for word, count := range counts {
		chance := 1.0
		if ratio := sample * total / float64(count); sample > 0 {
			chance = min(1, math.Sqrt(ratio)+ratio)
		}
		keep[word] = uint32(chance * math.MaxUint32)
	}
	return keep
}

// An aliasTable draws words in proportion to their counts to the power 3/4, with one memory access
// (Walker's method): a column is its own word with some chance, and its alias otherwise.
type aliasTable []struct {
	own   uint32 // out of 2^32
	alias int32
}

func newAliasTable(counts []int64) aliasTable {
	heights := make([]float64, len(counts))
	var total float64
	for word, count := range counts {
		heights[word] = math.Pow(float64(count), 0.75)
		total += heights[word]
	}
	t := make(aliasTable, len(counts))
	var short, tall []int32
	sortColumn := func(word int32) {
		if heights[word] < 1 {
			short = append(short, word)
		} else {
			tall = append(tall, word)
		}
	}
	for word := range int32(len(counts)) {
		heights[word] *= float64(len(counts)) / total
		t[word].alias = word
		sortColumn(word)
	}
	for len(short) > 0 && len(tall) > 0 {
		low, high := short[len(short)-1], tall[len(tall)-1]
		short, tall = short[:len(short)-1], tall[:len(tall)-1]
		t[low].own, t[low].alias = uint32(heights[low]*(1<<32)), high
		heights[high] = heights[high] + heights[low] - 1
		sortColumn(high)
	}
	return t
}

func (t aliasTable) draw(random uint64) int32 {
	column, fraction := bits.Mul64(random, uint64(len(t)))
	word, alias := int32(column), t[column].alias
	// A mask, because a branch here would be mispredicted half the time.
	own := int32((int64(fraction>>32) - int64(t[column].own)) >> 63)
	return word&own | alias&^own
}
