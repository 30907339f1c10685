//go:build linux

package main

// Names that more than one section or plot uses.
const (
	postsPerCPU = "Posts a CPU second"
	postsPerSec = "Posts a second"
	peakMemory  = "Peak MB"
	streamF1    = "F1, Broad Twitter Corpus test half"

	tagAllCores  = "`tag`, two cores"
	tagAVX2      = "`tag`, AVX2 only"
	spacySmall   = "spaCy `en_core_web_sm`"
	spacyLarge   = "spaCy `en_core_web_lg`"
	defaultModel = "Default model, int8"
)

// spacyPosts is how many of the posts spaCy tags in each run.
const spacyPosts = 2000

var spacyModels = [][2]string{{spacySmall, "en_core_web_sm"}, {spacyLarge, "en_core_web_lg"}}

// tag is the whole command beside spaCy.
func (b *bench) tag() error {
	ours := []struct {
		name         string
		cores, posts int
		godebug      string
	}{
		{tagAllCores, 2, streamPosts, ""},
		{"`tag`, one core", 1, streamPosts, ""},
		{tagAVX2, 2, streamPosts / 2, "cpu.avx512f=off"},
		{"`tag`, portable Go", 2, streamPosts / 20, "cpu.avx2=off"},
	}
	var measurements []func() error
	var rows []string
	for _, o := range ours {
		rows = append(rows, o.name)
		n := b.size(o.posts)
		file, err := b.lines(o.godebug+"posts.txt", n, b.post)
		if err != nil {
			return err
		}
		measurements = append(measurements, func() error {
			u, err := b.measure(onCores(o.cores, "env", "GODEBUG="+o.godebug, b.path("tweetner"), "tag", "--device", "cpu", file)...)
			b.addRates(o.name, n, u)
			return err
		})
	}
	if err := b.repeat(measurements...); err != nil {
		return err
	}
	if err := b.besideSpacy(rows...); err != nil {
		return err
	}
	b.table.compare(postsPerSec, "Times one core", ours[1].name, tagAllCores)
	return nil
}

// besideSpacy adds a row for each spaCy model, and compares the given rows with the smaller.
func (b *bench) besideSpacy(rows ...string) error {
	file, err := b.lines("spacy.txt", b.size(spacyPosts)*(b.runs+1), b.post)
	if err != nil {
		return err
	}
	for _, model := range spacyModels {
		if err := b.peerRow(model[0], postsPerCPU, b.spacyPython, "spacy_tag.py", model[1], file); err != nil {
			return err
		}
	}
	b.table.compare(postsPerCPU, "Times spaCy `sm`", spacySmall, rows...)
	return nil
}

func (b *bench) addRates(row string, posts int, u usage) {
	b.table.add(row, postsPerCPU, float64(posts)/u.CPU)
	b.table.add(row, postsPerSec, float64(posts)/u.Wall)
	if u.megabytes > 0 {
		b.table.add(row, peakMemory, u.megabytes)
	}
}
