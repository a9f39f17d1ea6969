// Package mail is the mail assistant. It proposes each step of answering a message, and judges none of them:
//
//	list, file, read, admit, consult the calendar, draft and search, judge, send
//
// Each message is one piece of work and one run. A step is stored before the next is proposed, and each step that
// costs or sends anything has a key, so a crash or a second runner repeats nothing. Start with [Assistant.Once].
//
// # Threads
//
// A thread is a chain of In-Reply-To and References that starts at an admitted message, and subjects count for nothing.
// A newer message withdraws a draft that waits. The assistant remembers its last 50,000 values, two for each message,
// and treats an older thread as unknown.
//
// The commands mute and unmute may have any letter case, a leading slash and a final stop. They meet no model and use
// no quota. A mute counts however late it is read, and mail that it closed stays closed. A command that names no known
// message silences only the answers to itself.
//
// # What the models see
//
// They see the time, the owner's name, language and tone, the subject, who will read the reply, the message cut to
// 4,000 characters, and up to four earlier ones cut to 1,000. All that others wrote is fenced, the owner's words
// included. A quote is a line that begins with >, or all that follows a block of headers such as Outlook's. The list of
// busy times ends before the day that would take it past 200 intervals.
//
// The drafter's only tool is web_search. If the model cannot call tools, it is asked again without. A call of any other
// tool is recorded as a denied tool.call, and a model that still calls tools after three turns closes the work.
//
// A keyword in a reply passes in the subject, Message-IDs and addresses as the message had them. In the body, so does
// the whole subject with which the owner started the thread, if that has two words or more and no value follows. The
// first 20 links of each of the owner's messages may be repeated.
//
// # Work that waits or is closed
//
// Deferred work waits for its retry_at, or from 10 seconds to 10 minutes after a failure, and goes on in its thread's
// order. The assistant closes it after 7 days.
//
// The owner is told of each closed message of their own, and of a guest's once for each thread and day. Mail that
// claims to be the owner's but is not authentic, and mail that is too large, is told as a count, at most once a day.
// Nothing is told of a stranger's mail, a second copy, or a reply that the owner rejected or muted, and nothing is ever
// told by mail.
//
// A dry run works on a copy of the ledger, so its prompts and searches are real but not recorded. It sees a Maildir's
// first 1,000 new messages, and before a first start on IMAP the newest 10.
package mail
