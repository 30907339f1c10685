package preprocess

// BlueskyPosts is the collection that holds Bluesky's posts.
const BlueskyPosts = "app.bsky.feed.post"

func (o *payload) isJetstream() bool {
	return isString(o.did) && !o.text.Exists() && (isString(o.kind) && o.timeUS.Exists() || isObject(o.commit))
}

func (p *Parser) readJetstream(o *payload, post *Post) reading {
	if !o.commit.Get("collection").Is(BlueskyPosts) {
		return reading{skip: ReasonNotAPost}
	}
	post.Platform, post.AuthorID = "bluesky", p.text(o.did)
	if key := p.text(o.commit.Get("rkey")); key != "" {
		post.ID = p.join("at://", post.AuthorID, "/"+BlueskyPosts+"/", key)
	}
	record := o.commit.Get("record")
	if post.Time = parseMicroseconds(p.text(o.timeUS)); post.Time.IsZero() {
		post.Time = parseTime(p.text(record.Get("createdAt")))
	}
	switch operation := o.commit.Get("operation"); {
	case operation.Is("delete"):
		post.Op = Delete
		return reading{}
	case operation.Is("update"):
		post.Op, post.Revision = Update, p.text(o.commit.Get("rev"))
	}
	return reading{hasText: p.setText(post, record.Get("text")), lang: record.Get("langs")}
}

// join concatenates parts in the arena.
func (p *Parser) join(parts ...string) string {
	start := len(p.arena)
	for _, part := range parts {
		p.arena = append(p.arena, part...)
	}
	return view(p.arena[start:])
}
