package cpu

import "tweetner/tagger/quant"

// The portable kernel packs three weights into an int64, so that one
// multiplication does the work of three.
const (
	fieldBits  = 21
	fields     = 3
	fieldTerms = 64 // products of two int8 whose sum fits a field
	panelWords = 8
	panelUnits = fields * panelWords
)

func portable() kernels { return kernels{"portable", newPortableLayer, gather} }

type portableLayer struct {
	*quant.Layer
	panels [][][panelWords]int64 // [panels][Width*In]
	border []byte
}

func newPortableLayer(l *quant.Layer, _ bool) layer {
	p := &portableLayer{Layer: l, border: borderRow(l)}
	for first := 0; first < l.Out; first += panelUnits {
		panel := make([][panelWords]int64, l.Width*l.In)
		for k := range panel {
			for o, w := range l.W[k*l.Out+first : k*l.Out+min(first+panelUnits, l.Out)] {
				panel[k][o/fields] += int64(w) << (o % fields * fieldBits)
			}
		}
		p.panels = append(p.panels, panel)
	}
	return p
}

func (p *portableLayer) hidden(in, out []byte, places []place) {
	p.each(in, places, func(t, first int, sums [panelUnits]int32) {
		for i, sum := range sums[:min(panelUnits, p.Out-first)] {
			o, own := first+i, byte(0)
			if p.Residual {
				own = in[t*stride(p.In)+o]
			}
			out[t*stride(p.Out)+o] = byte(p.Requantise(o, p.Bias[o]+sum, int8(own^offset))) ^ offset
		}
	})
}

func (p *portableLayer) last(in []byte, scores []float32, places []place) {
	p.each(in, places, func(t, first int, sums [panelUnits]int32) {
		for i, sum := range sums[:min(panelUnits, p.Out-first)] {
			scores[t*p.Out+first+i] = p.Score(first+i, p.Bias[first+i]+sum)
		}
	})
}

// each gives finish the sums of token t's outputs from first on, a panel at a time.
func (p *portableLayer) each(in []byte, places []place, finish func(t, first int, sums [panelUnits]int32)) {
	for n, panel := range p.panels {
		for t, at := range places {
			var sums [panelUnits]int32
			for k := range p.Width {
				row := p.border
				if d := (k - p.Width/2) * p.Dilation; uint(int(at.index)+d) < uint(at.length) {
					row = in[(t+d)*stride(p.In):]
				}
				for i := 0; i < p.In; i += fieldTerms {
					multiply(&sums, row[i:min(i+fieldTerms, p.In)], panel[k*p.In+i:])
				}
			}
			finish(t, n*panelUnits, sums)
		}
	}
}

// multiply adds x·w to sums, for at most fieldTerms inputs.
func multiply(sums *[panelUnits]int32, x []byte, w [][panelWords]int64) {
	var s0, s1, s2, s3, s4, s5, s6, s7 int64
	w = w[:len(x)]
	for i, b := range x {
		v, row := int64(b)-offset, &w[i]
		s0 += v * row[0]
		s1 += v * row[1]
		s2 += v * row[2]
		s3 += v * row[3]
		s4 += v * row[4]
		s5 += v * row[5]
		s6 += v * row[6]
		s7 += v * row[7]
	}
	for i, word := range &[panelWords]int64{s0, s1, s2, s3, s4, s5, s6, s7} {
		low := word << (64 - fieldBits) >> (64 - fieldBits)
		word = (word - low) >> fieldBits
		middle := word << (64 - fieldBits) >> (64 - fieldBits)
		sums[i*fields] += int32(low)
		sums[i*fields+1] += int32(middle)
		sums[i*fields+2] += int32((word - middle) >> fieldBits)
	}
}
