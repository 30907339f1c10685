package preprocess

import (
	"bufio"
	"compress/gzip"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tweetner/internal/corpora"
)

func tokensOf(text string) []Token {
	var batch Tokens
	batch.AddText(text)
	return batch.Post(0)
}

func texts(tokens []Token) (words []string) {
	for _, token := range tokens {
		words = append(words, token.Text)
	}
	return words
}

func TestSplitting(t *testing.T) {
	for text, want := range map[string]string{
		"I'm at Ana’s, don't wait":                    "I 'm at Ana ’s , don't wait",
		"O'Neill&#39;s d'Artagnan James' 'Dune'":      "O'Neill &#39;s d'Artagnan James ' ' Dune '",
		"#Peru's @ana's U.S.'s Oslo´s it 's":          "#Peru 's @ana 's U.S. 's Oslo ´s it 's",
		"Spider-Man COVID-19 Stoke-on-Trent Oslo--no": "Spider-Man COVID-19 Stoke-on-Trent Oslo -- no",
		"anti-NATO OSLO-BASED ex-Spider-Man Lima-":    "anti - NATO OSLO - BASED ex - Spider-Man Lima -",
		"J.K.Rowling U.S.A 9 a.m. D.C... Malcolm X.":  "J.K. Rowling U.S.A 9 a.m. D.C ... Malcolm X .",
		"Dr. Who, St.Louis, Acme Inc. Jackson, MS.":   "Dr. Who , St. Louis , Acme Inc. Jackson , MS .",
		"H&M S&amp;P500 Oslo&amp;Lima A$AP":           "H&M S&amp;P500 Oslo &amp; Lima A$AP",
		"&quot;Caf&eacute;&quot;&nbsp;&gt;&gt; &x;":   "&quot; Caf&eacute; &quot; &gt;&gt; & x ;",
		"$1,200.50 9:30pm 3-1 49ers 2031,Lima 5%":     "$ 1,200.50 9:30pm 3-1 49ers 2031 , Lima 5 %",
		"($ACME, $BRK.A) $5":                          "( $ACME , $BRK.A ) $ 5",
		"Oslo.It rained today.so cold Booking.com.":   "Oslo . It rained today . so cold Booking.com .",
		"Lima/Peru _Oslo_ snake_case Acme™":           "Lima / Peru _ Oslo _ snake_case Acme ™",
		"seehttps://example.com/a_(b), (ex.co/x)":     "see https://example.com/a_(b) , ( ex.co/x )",
		"&lt;https://example.com/?a&amp;b&gt;Oslo":    "&lt; https://example.com/?a&amp;b &gt; Oslo",
		"https://t.c… www.example.org...Oslo":         "https://t.c … www.example.org ... Oslo",
		"ana+x@example.org, @ana.bsky.social.":        "ana+x@example.org , @ana.bsky.social .",
		"@ana@social.example: @ana.Oslo RT@bo":        "@ana@social.example : @ana . Oslo RT @bo",
		"a.b@posta.example.it, A@B.IT a@my.shop.":     "a.b@posta.example.it , A@B.IT a@my.shop .",
		"a@b.me.Thanks a@почта.рф meet@10.30":         "a@b.me . Thanks a@почта.рф meet @ 10.30",
		"Kenyapic.twitter.com/a1 #Perúpic.x.com/b":    "Kenya pic.twitter.com/a1 #Perú pic.x.com/b",
		"Lima.pic.x.com/a https://pic.x.com/b":        "Lima . pic.x.com/a https://pic.x.com/b",
		"#one#two ##three #1 C#":                      "#one #two # #three # 1 C #",
		":-) ;P <3 &lt;333 -_- :Dublin ?!?! 2<30":     ":-) ;P <3 &lt;333 -_- : Dublin ?!?! 2 < 30",
		"👍🏽👍❤️Oslo🇳🇴🇸🇪1️⃣Lima🏳️‍🌈":                    "👍🏽 👍 ❤️ Oslo 🇳🇴 🇸🇪 1️⃣ Lima 🏳️‍🌈",
		"東京でiPhoneケース 서울에서BTS":                        "東 京 で iPhone ケース 서울에서 BTS",
		"Москва, दिल्ली और القاهرة":                   "Москва , दिल्ली और القاهرة",
		"\u200eOs\u00adlo\u200bLima\ufe0f\x1b\x00":    "Os\u00adlo Lima",
	} {
		if got := strings.Join(texts(tokensOf(text)), " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestForms(t *testing.T) {
	for word, want := range map[string]string{
		"Oslo": "Oslo", "𝐎𝐬𝐥𝐨": "Oslo", "Ｏｓｌｏ": "Oslo", "Rene\u0301e": "Renée", "AT&amp;amp;T": "AT&T", "don’t": "don't",
		"“": `"`, "…": "...", "!!!!!": "!!!", "👍🏽": "👍", "#Oslo": "#Oslo", "$ACME": "$ACME", "Booking.com": "Booking.com",
		"1,200.50": FormNumber, "１２": FormNumber, "٤٠٦": FormNumber, "1st": "1st", "@ana": FormMention, "@ana:": FormMention,
		"@": "@", "http://example.com/a.": FormURL, "www.example.org": FormURL, "ana@example.org": FormURL, "": "",
	} {
		var batch Tokens
		if batch.AddWords([]string{word}); batch.Tokens[0].Form != want {
			t.Errorf("the form of %q is %q, want %q", word, batch.Tokens[0].Form, want)
		}
	}
}

func TestKeys(t *testing.T) {
	for text, want := range map[string]string{
		"New \n York": "new york", "AT&amp;T": "at&t", "#SãoPaulo": "sãopaulo", "＃Ｏｓｌｏ": "oslo", "New\u00a0York": "new york",
		"Straße": "strasse", "ΟΔΟΣ": "οδοσ", "Rene\u0301e": "renée", "C#": "c#", "# Oslo": "oslo", "Ben&nbsp;Li": "ben li",
		"Lena\u200b Okafor": "lena okafor", "Os\u00adlo\u2060\ufe0f": "oslo", "\u2066#Re\u200d\u0301\u3164": "ré", "Os\x7flo": "oslo",
	} {
		if got := string(AppendKey([]byte("X "), text)); got != "X "+want {
			t.Errorf("the key of %q is %q, want %q", text, got[2:], want)
		}
	}
}

// checkTokens holds a text's tokens to everything that the rest of the program assumes of them.
func checkTokens(t rapid.TB, text string) {
	tokens, points, end := tokensOf(text), []rune(text), 0
	checkGap := func(gap string) {
		for i := 0; i < len(gap); {
			var r rune
			if r, i = charAt(gap, i); classOf(r) != classSpace {
				t.Fatalf("%q: %q is in no token", text, gap)
			}
		}
	}
	for _, token := range tokens {
		if token.Text == "" || int(token.ByteStart) < end || text[token.ByteStart:token.ByteEnd] != token.Text ||
			utf8.ValidString(text) && string(points[token.Start:token.End]) != token.Text {
			t.Fatalf("%q: %+v is not the slice that its offsets name", text, token)
		}
		if token.Form == "" || strings.ContainsAny(token.Form+token.Text, " \t\r\n") {
			t.Fatalf("%q: %+v could not be a line of a corpus or a vector file", text, token)
		}
		if last, k := scan(text, int(token.ByteStart)); last != int(token.ByteEnd) || new(formStore).of(token.Text, k) != token.Form {
			t.Fatalf("%q: the fast path and the rules differ on %+v", text, token)
		}
		checkGap(text[end:token.ByteStart])
		end = int(token.ByteEnd)
	}
	checkGap(text[end:])

	var given Tokens
	given.AddWords(texts(tokens))
	joined := strings.Join(texts(tokens), " ")
	for i, token := range given.Post(0) {
		if token.Form != tokens[i].Form || joined[token.ByteStart:token.ByteEnd] != token.Text {
			t.Fatalf("%q: given as a word, %+v becomes %+v", text, tokens[i], token)
		}
	}
	if key := string(AppendKey(nil, text)); !utf8.ValidString(key) || key != strings.Join(strings.Fields(key), " ") {
		t.Fatalf("%q has the key %q", text, key)
	}
}

var pieces = strings.Split(" | |a|B|s|Oslo|1|é|À|ß|ÿ|×|÷|\xc3|e\u0301|𝐋|東|カ|.|..|-|_|'|’|&|&amp;|&gt;|&#39;|;|:|/|(|)|@|#|$|!|?|+|http://|www.|.com|t.co/|RT|anti|"+
	"🎉|🇳|🏽|\u200d|\ufe0f|\u20e3|\u00a0|\n|´|…", "|")

func TestEveryTokenIsItsSlice(t *testing.T) {
	for range 20 {
		rapid.Check(t, func(t *rapid.T) {
			parts := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(pieces), rapid.SampledFrom(pieces), rapid.StringN(0, 2, -1)))
			checkTokens(t, strings.Join(parts.Draw(t, "parts"), ""))
		})
	}
}

func FuzzTokens(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	f.Add("RT @ana: AT&amp;T’s $ACME #Oslo https://example.com/a_(b)?c=1 ana@example.org U.S. 👩‍👩‍👧 :-) \xff")
	f.Fuzz(func(t *testing.T, text string) { checkTokens(t, text) })
}

func TestABatchKeepsPostsApart(t *testing.T) {
	var batch Tokens
	batch.AddText("𝐎𝐬𝐥𝐨")
	kept := batch.Tokens[0].Form
	batch.Reset()
	for _, text := range []string{"𝐋𝐢𝐦𝐚 calling", " ", "é b"} {
		batch.AddText(text)
	}
	if batch.Posts() != 3 || len(batch.Post(1)) != 0 || batch.Post(2)[1].Start != 2 || batch.Post(2)[1].ByteStart != 3 {
		t.Errorf("batch = %+v", batch.Tokens)
	}
	if kept != "Oslo" {
		t.Errorf("a form became %q after Reset", kept)
	}
}

func TestTokenizingDoesNotAllocate(t *testing.T) {
	var batch Tokens
	if n := testing.AllocsPerRun(100, func() {
		batch.Reset()
		batch.AddText("RT @ana: AT&amp;T’s anti-NATO café in #Oslo 🎉 costs $5… https://example.com/a")
	}); n > 0 {
		t.Errorf("%v allocations a post", n)
	}
}

func BenchmarkAddText(b *testing.B) {
	for _, name := range []string{"semeval17_sentiment", "stocknet", "tweeteval_emoji"} {
		b.Run(name, func(b *testing.B) {
			file, err := os.Open(corpora.Shared(b, "data/raw/"+name+".txt.gz"))
			if err != nil {
				b.Fatal(err)
			}
			defer file.Close()
			unzipped, err := gzip.NewReader(file)
			if err != nil {
				b.Fatal(err)
			}
			var posts []string
			for lines := bufio.NewScanner(unzipped); lines.Scan(); {
				posts = append(posts, lines.Text())
			}
			var batch Tokens
			tokens := 0
			for i := 0; b.Loop(); i++ {
				batch.Reset()
				batch.AddText(posts[i%len(posts)])
				tokens += len(batch.Tokens)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(tokens), "ns/token")
		})
	}
}
