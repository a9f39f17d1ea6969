// Package mail guarantees that a message's text reaches an agent only through mail.admit, for the very bytes that
// mail.read observed, and that mail.send writes only the recipients, headers and body that policy saw.
//
// It trusts the mailbox, and the receiving server to put its own Authentication-Results on top of every message. It
// reports facts and judges none: who is authentic and who may be answered is for policy to say.
//
// Start with [Kinds]. [LoadAddressBook] tells the engine who is known.
//
// # Receivers
//
// The receiver "gmail" believes the top header if it names mx.google.com. "microsoft" believes it if it names no server
// or mx.microsoft.com, and trusts Microsoft to strip X-MS-Exchange-Organization-AuthAs from outside mail. "fastmail"
// believes the top run of up to 8 adjacent headers from one host under messagingengine.com, as far as its DMARC result.
// "own" believes the top header if it has the configured name.
//
// These count for nothing: SPF, dmarc=bestguesspass, a pass beside a dmarc=fail for the same domain, lower headers, ARC
// results, attached messages, display names, Sender and Reply-To. Addresses are compared in ASCII lower case, with the
// domain in punycode. Dots and +tags are ignored only at gmail.com and googlemail.com.
//
// # IMAP
//
// TLS is verified before a password (PLAIN or LOGIN) or a token (XOAUTH2) is sent. INBOX is opened read-only, so a
// person can use the same mailbox. A list waits in IDLE, or asks every 30 seconds where the server has none, and one
// permit covers 50 minutes of that. A message's id is its arrival time and a digest of the top of its header, so it
// outlasts a renumbering or a trip to another folder. Its age is its INTERNALDATE.
//
//   - A first start sets the cursor after all that is there. The cursor then moves only after the work is stored.
//   - A lost connection is tried again after 1, 2 and 4 seconds, and then after 10 to 160. A silent one is noticed at
//     each recheck, or after a minute during a list or a fetch.
//   - A refused sign-in or certificate ends a run that has just started. Later it is tried again, up to 10 minutes
//     apart.
//   - If UIDVALIDITY changes or UIDNEXT falls back, as after a restore, the last 8 days are listed again.
//   - A message that the server cannot give is tried again later, and the others go on. One that a person moves away
//     before it is admitted is closed, and reopened if it comes back.
//
// # SMTP
//
// A send is failed, and tried again, if the server cannot be reached, refuses the sign-in, answers 4xx, says that the
// sending quota is spent, or is cut off before the final dot. A 5xx for the sender, the owner or the message is a
// permanent failure. A 5xx for a guest is only a warning. If the final dot gets no answer in 10 minutes, or in 30
// seconds while the run is ending, the outcome is unknown.
//
// With an IMAP inbox, a copy is filed in the sent folder unless one with that Message-ID is there. Microsoft's servers
// may replace a reply's Message-ID. An answer then finds its thread through References, or else through the sent
// folder.
//
// # Maildir
//
// The inbox's new/ is always read, also at a first start. Links, dot files, and names that are not UTF-8, hold a
// control character or exceed 252 bytes are never listed. A reply appears in the outbox's new/ whole or not at all. Its
// Message-ID leads answers back to their thread, so whatever sends the outbox should keep it.
//
// # Signs of automatic mail
//
//   - List-Id, List-Post, List-Unsubscribe, X-Autoreply or X-Failed-Recipients, with any value.
//   - Auto-Submitted other than "no", or a Precedence of bulk, list, junk or auto_reply.
//   - X-Auto-Response-Suppress, but only beside another sign of Exchange's, since Exchange also adds it to people's
//     mail to a distribution list.
//   - An empty Return-Path, X-Apple-Action: VACATION, or a Message-ID in the form of Writ's replies.
//   - A From of the assistant, mailer-daemon, postmaster, noreply and their like.
//   - A multipart/report, or a calendar part with a METHOD.
//
// # Limits on a message
//
// A message is unreadable if it exceeds 25 MB, 512 KiB of header, 4 senders, 100 recipients, 500 MIME parts, 16 levels
// of them or 1,000 attributes on an HTML tag, or if its From, MIME or charset cannot be read. An address with a quoted
// local part or an IP address in brackets is unreadable in From, and ignored elsewhere. UTF-7, ISO-2022-KR and
// ISO-2022-CN are unreadable, and text that names no charset is read as UTF-8.
//
// The text is cut to 32,000 characters, and the subject to 400. Plain text is preferred to HTML, though the two may
// differ. From HTML, scripts, comments and elements that an attribute or an inline style hides are dropped.
//
// # Address books
//
// The content decides the format. A file has at most 32 MiB, and is UTF-8, UTF-16 with a byte-order mark, or
// Windows-1252. Notes, labels and display names make nobody a contact. No part of a faulty file is used. The mail
// assistant then does not start, and other agents go on with the other files.
//
//   - A list has one address a line, bare or as Name <address>, with # comments.
//   - CSV is separated by commas, semicolons or tabs, and has its heading in the first 50 rows. Only address columns
//     are read: Google's, Outlook's in eight languages, and those named like "Email". For another language, change
//     their headings to "Email". A colleague whom Outlook exports only by Exchange name is no contact.
//   - vCard may be 2.1, 3.0 or 4.0. Each EMAIL property counts, except in a nested card.
//
// Apple's .abbu and Outlook's .pst are not read.
package mail
