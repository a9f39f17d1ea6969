// Package console is the operator's web pages. It guarantees that nothing is shown or changed without a person's
// session, that the session's cookie alone is worth nothing, that every change is recorded under that person's name,
// that only a person whom the identity provider verified approves in a role, and that others' text stays text. It
// trusts package server to refuse a foreign Host or Origin, and leaves it to the ledger which of two answers counts.
// Start with [New].
//
// # Pages
//
// The queue is at /, and one hold at /holds/ID. /agents has tiers, quotas, brakes and remembered approvals, /unknown
// the writes that may have happened, and /mail the mail that got no reply. /record lists decisions, and /record/ID
// shows one among the others of its run. The keys 1 to 4 lead to the queue, the agents, the unknown writes and the
// record.
//
// The pages load nothing from elsewhere, and work without JavaScript. The script adds the updates and the keys, and
// keeps the sign-in and typed text in local storage. An update never moves a hold, and Approve takes no click for 0.7
// seconds after it appears, so a double click cannot reach the next hold.
//
// A search by text or run reads decisions, newest first, but not their results. It stops after 20,000 of them, 64 MiB
// or 2,000 possible matches, and then offers to go further back. Times are in the server's zone, and counts leave out
// what was pruned. After `writ resume --clock` the record is not in order of time, so its chart and list can differ.
//
// # Guards
//
//   - A session has two secrets, and each request needs both. Browsers send the cookie to every port of the host, where
//     an agent may be serving. The key is only in the console's own links, forms and local storage.
//   - The cookie is HttpOnly and SameSite=Lax, and under TLS also Secure with the prefix __Host-. Its name comes from
//     the ledger's path, so two projects keep separate sign-ins. The ledger keeps only digests of secrets.
//   - Each POST needs the key in its form, no GET changes anything but to sign in, and no page can be framed or cached.
//   - Others' text is escaped and never becomes a link. Escape sequences and invisible characters are spelt out. The
//     content security policy allows no inline script or style, and no other origin.
//
// Without JavaScript the key stays in the address bar, and an address without it, such as a notice's, asks for a new
// sign-in.
package console
