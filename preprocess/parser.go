package preprocess

// A Parser reads records.
type Parser struct{}

// NewParser returns a parser.
func NewParser(o Options) (*Parser, error) { return &Parser{}, nil }

// Reset frees the posts.
func (p *Parser) Reset() {}

// Parse reads plain text.
func (p *Parser) Parse(record []byte, post *Post) Verdict {
	*post = Post{Op: Create, Text: view(record)}
	return Verdict{Reason: ReasonPost}
}
