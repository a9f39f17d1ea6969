// Package moltbook is the Moltbook agent. It proposes each step of taking part, and judges none of them. A round is:
//
//	finish drafts, learn the account's status, answer replies, score the feed, vote and comment, post
//
// Each post or comment is one piece of work and one run: read, draft, publish, verify. A step is stored before the next
// is proposed, and each write has a key, so a crash or a second runner publishes nothing twice. Every text of the
// platform's reaches the model as an untrusted passage, also when it comes from memory. Start with [Agent.Once].
//
// # Pace
//
// The agent waits out a limit that ends within two minutes, unless it runs only once. While the comment quota is spent,
// a longer wait stands or a brake is on, it reads nothing and asks no model. At the tier approve, it begins no comment
// on the feed while 3 drafts wait, no post while 4 do, and no reply while 5 do. It keeps at most 20 replies open. A
// thread that cannot be read stays unread for the next round. If the model fails on every prompt of a round, the agent
// pauses.
//
// # Memory
//
// It keeps the last five exchanges with each of 1,000 agents, the 5,000 posts that it scored last, the titles of its
// last five posts, and a sketch of its last 500 texts. A draft is dropped if it shares 60% of its runs of five
// characters with one of those. Past a bound, what was written longest ago goes first. The server's announcements and
// moderators' briefings never reach the model.
package moltbook
