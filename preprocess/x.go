package preprocess

import (
	"cmp"
	"slices"
	"strings"
)

const platformX = "x"

func (o *payload) isXv1() bool {
	if isString(o.idStr) || isObject(o.user) && (o.fullText.Exists() || isObject(o.extended) || isObject(o.retweeted)) {
		return true
	}
	return isObject(o.deletion.Get("status")) && !o.text.Exists()
}

func (p *Parser) readXv1(o *payload, post *Post) reading {
	post.Platform = platformX
	if status := o.deletion.Get("status"); isObject(status) {
		post.Op = Delete
		post.ID = p.either(status.Get("id_str"), status.Get("id"))
		post.AuthorID = p.either(status.Get("user_id_str"), status.Get("user_id"))
		return reading{}
	}
	setXIDs(post, p.either(o.idStr, o.id), p.text(o.editHistory.Get("initial_tweet_id")))
	if post.AuthorID = p.text(o.user.Get("id_str")); post.AuthorID == "" {
		post.AuthorID = p.text(o.user.Get("id"))
	}
	post.Time = parseTime(p.text(o.createdAt))
	original := o
	if isObject(o.retweeted) {
		original = &payload{}
		original.collect(o.retweeted)
		post.RepostOf = cmp.Or(p.text(original.editHistory.Get("initial_tweet_id")), p.either(original.idStr, original.id))
	}
	return reading{
		hasText: p.setText(post, original.extended.Get("full_text"), original.fullText, original.text, o.fullText, o.text),
		lang:    cmp.Or(o.lang, original.lang), detected: true,
	}
}

// setXIDs names the post by its first version: X gives each edit an id of its own.
func setXIDs(post *Post, own, first string) {
	if post.ID = cmp.Or(first, own); own != "" && own != post.ID {
		post.Op, post.Revision = Update, own
	}
}

func (o *payload) isXv2() bool {
	return isObject(o.data) && !isString(o.text) &&
		(isString(o.data.Get("text")) && o.data.Get("id").Exists() || isObject(o.data.Get("delete").Get("tweet")))
}

func (p *Parser) readXv2(o *payload, post *Post) reading {
	post.Platform = platformX
	if tweet := o.data.Get("delete").Get("tweet"); isObject(tweet) {
		post.Op, post.ID, post.AuthorID = Delete, p.text(tweet.Get("id")), p.text(tweet.Get("author_id"))
		return reading{}
	}
	setXIDs(post, p.text(o.data.Get("id")), p.firstVersion(o.data))
	post.AuthorID = p.text(o.data.Get("author_id"))
	post.Time = parseTime(p.text(o.data.Get("created_at")))
	var original value
	if post.RepostOf = p.text(RetweetedID(o.data)); post.RepostOf != "" {
		for tweet := range o.includes.Get("tweets").Items() {
			if p.text(tweet.Get("id")) == post.RepostOf {
				original = tweet
			}
		}
		post.RepostOf = cmp.Or(p.firstVersion(original), post.RepostOf)
	}
	return reading{
		hasText: p.setText(post, original.Get("note_tweet").Get("text"), original.Get("text"),
			o.data.Get("note_tweet").Get("text"), o.data.Get("text")),
		lang: o.data.Get("lang"), detected: true,
	}
}

// RetweetedID returns the id of the post that an X v2 post retweets, which is absent for any other.
func RetweetedID(tweet value) value {
	for reference := range tweet.Get("referenced_tweets").Items() {
		if reference.Get("type").Is("retweeted") {
			return reference.Get("id")
		}
	}
	return value{}
}

func (p *Parser) firstVersion(tweet value) string {
	return p.text(tweet.Get("edit_history_tweet_ids").At(0))
}

// isXNotice recognises what X's APIs send besides posts and deletions. It is asked only of JSON with no
// text, and is strict: someone's own JSON must be rejected, where they will see it, and not skipped.
func (o *payload) isXNotice() bool {
	has := func(v value, keys ...string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return !v.Get(key).Exists() })
	}
	if notice := cmp.Or(o.data, o.root); notice.Len() == 1 {
		for key, member := range notice.Members() {
			if isXNoticeKey(string(key)) && !isString(member) {
				return true
			}
		}
	}
	if has(o.root, "id_str", "screen_name") || has(cmp.Or(o.data.At(0), o.data), "id", "name", "username") {
		return true // an account
	}
	return !o.id.Exists() && (has(o.root, "event", "source", "target") || // a like or a follow
		isObject(o.root.Get("errors").At(0)) || has(o.root, "title", "detail", "type") ||
		has(o.root.Get("meta"), "result_count") && !o.data.At(0).Exists()) // an empty page
}

func isXNoticeKey(key string) bool {
	switch key {
	case "limit", "delete", "scrub_geo", "status_withheld", "withheld", "drop", "undrop", "tweet_edit",
		"disconnect", "warning", "error", "info", "control", "direct_message", "friends", "friends_str":
		return true
	}
	switch action, ok := strings.CutPrefix(key, "user_"); action {
	case "delete", "undelete", "protect", "unprotect", "suspend", "unsuspend", "withheld", "profile_modification":
		return ok
	}
	return false
}
