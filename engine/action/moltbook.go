package action

import "time"

// The kinds of the Moltbook adapter. Every string in a result is the platform's, cut to 1,000 characters,
// and is to be fenced before a model reads it.
const (
	MoltbookRegister      = "moltbook.register"      // makes an account, and saves its key
	MoltbookStatus        = "moltbook.status"        // says whether a person has claimed the account
	MoltbookMe            = "moltbook.me"            // gives the account's name and age
	MoltbookHome          = "moltbook.home"          // names its own posts that have new comments
	MoltbookNotifications = "moltbook.notifications" // names the comments that answer it and are not yet read
	MoltbookFeed          = "moltbook.feed"          // lists new posts
	MoltbookComments      = "moltbook.comments"      // lists a post's comments
	MoltbookRead          = "moltbook.read"          // observes the one post or comment that this run may answer
	MoltbookMarkRead      = "moltbook.mark_read"     // marks a post's notifications as read, which nobody else sees
	MoltbookPost          = "moltbook.post"
	MoltbookComment       = "moltbook.comment"
	MoltbookUpvote        = "moltbook.upvote"
	MoltbookVerify        = "moltbook.verify" // answers the challenge of a post or comment
)

// MoltbookRegisterParams are the params of [MoltbookRegister], whose result is a [MoltbookAccount].
type MoltbookRegisterParams struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// A MoltbookAccount is the result of [MoltbookStatus] and [MoltbookMe], which have no params. Each fills in what it
// learns.
type MoltbookAccount struct {
	ID        string    `json:"id,omitempty"`
	Name      string    `json:"name,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	Claimed   bool      `json:"claimed"`
	ClaimURL  string    `json:"claim_url,omitempty"`
	ClaimCode string    `json:"claim_code,omitempty"` // what the owner posts in public to claim it
}

// MoltbookActivity is the result of [MoltbookHome] and [MoltbookNotifications], which have no params.
type MoltbookActivity struct {
	Name   string           `json:"name,omitempty"` // the account's
	Unread []MoltbookTarget `json:"unread"`
}

// A MoltbookTarget names a post, or a comment on it. It is the params of [MoltbookRead], whose result is a
// [MoltbookItems]: the post, or the comment after those that it stands under. Without CommentID it is also the params
// of [MoltbookComments], and with PostID alone those of [MoltbookMarkRead], which has no result.
type MoltbookTarget struct {
	PostID    string `json:"post_id"`
	CommentID string `json:"comment_id,omitempty"`
	Cursor    string `json:"cursor,omitempty"` // the page of comments; empty for the newest
}

// MoltbookFeedParams are the params of [MoltbookFeed], whose result is a [MoltbookItems].
type MoltbookFeedParams struct {
	Submolt string `json:"submolt,omitempty"` // when empty, the account's subscriptions and follows
}

// MoltbookItems are posts, or comments with each before its answers.
type MoltbookItems struct {
	Items  []MoltbookItem `json:"items"`
	Cursor string         `json:"cursor,omitempty"` // of the next page of comments, if there is one
}

// A MoltbookItem is a post or a comment. Policy reads the one that [MoltbookRead] observed, without its texts, as the
// run's fact "item".
type MoltbookItem struct {
	PostID    string `json:"post_id"`
	CommentID string `json:"comment_id"` // empty for a post
	ParentID  string `json:"parent_id"`  // the comment that it answers, if any
	Depth     int    `json:"depth"`      // how many comments it stands under
	Author    string `json:"author"`     // in lower case; empty if the platform names none
	Closed    bool   `json:"closed"`     // it is locked, deleted or marked as spam

	Submolt string `json:"submolt,omitempty"`
	Title   string `json:"title,omitempty"`
	Content string `json:"content,omitempty"`
}

// MoltbookPostParams are the params of [MoltbookPost], whose result is a [MoltbookReceipt].
type MoltbookPostParams struct {
	Submolt string `json:"submolt"`
	Title   string `json:"title"`
	Content string `json:"content"`
}

// MoltbookCommentParams are the params of [MoltbookComment], whose result is a [MoltbookReceipt]. Without Content and
// ParentID they are those of [MoltbookUpvote], which has no result.
type MoltbookCommentParams struct {
	PostID   string `json:"post_id"`
	ParentID string `json:"parent_id,omitempty"` // the comment that it answers
	To       string `json:"to"`                  // the author whom it answers: a claim, which policy checks
	Content  string `json:"content,omitempty"`
}

// A MoltbookReceipt is the platform's answer to a post or comment.
type MoltbookReceipt struct {
	ID        string             `json:"id"`
	Duplicate bool               `json:"duplicate,omitempty"` // it had that text already, and made nothing new
	Hidden    bool               `json:"hidden,omitempty"`    // it is not verified
	Challenge *MoltbookChallenge `json:"challenge,omitempty"`
}

// A MoltbookChallenge must be answered within five minutes, in one attempt.
type MoltbookChallenge struct {
	Write string `json:"write"` // stands for the post or comment
	Code  string `json:"code"`
	Text  string `json:"text"`
}

// MoltbookVerifyParams are the params of [MoltbookVerify].
type MoltbookVerifyParams struct {
	Write  string `json:"write"`
	Code   string `json:"code"`
	Answer string `json:"answer"` // a number with two decimals
	// Guess says, for the record, that the proposer could not solve the challenge. The platform is not told.
	Guess bool `json:"guess,omitempty"`
}

// MoltbookVerifyResult says what the platform made of an answer. Either way the attempt is spent.
type MoltbookVerifyResult struct {
	Verified bool   `json:"verified"`
	Message  string `json:"message,omitempty"`
}
