// Package proxy is a sandbox's only way out. It ends TLS with an authority that lives in memory, and proposes each
// request as an http.request of one agent. Nothing is sent without a permit for that request, the agent's own
// credentials never reach an origin for which Writ holds one, and what policy cannot read is refused.
//
// It trusts nothing that a client says, and leaves addresses and credentials to package egress. Start with [New].
//
// # Bodies
//
// Policy reads text of up to 32 KiB as it is. Of a larger body it reads what a scan finds, with the outline of JSON or
// the refs of a Git push, and the record has the digest, the size and the first 1 KiB. A body is scanned unpacked from
// gzip, deflate or zstd, and its limit holds for both forms. Keywords do not count in a push, since code is full of
// such words. A JSON value of 512 bytes or more that is only Base64, under a key such as "data", is left as it is,
// since an image or a ciphertext can look like a credential by chance.
//
// A prompt is never refused for its words, or one test fixture would end a conversation for good. The parts of a
// conversation that had no credential are remembered by their digest, so a turn scans little more than what is new.
// Answers have no limit, stream in constant memory, and are not recorded.
//
// # Credentials
//
// For an origin that has a credential, the proxy drops each cookie, and each header and query parameter that looks like
// authentication. It also drops Range and asks for an unpacked answer, so that it can mask the secret there, and it
// drops Set-Cookie. A secret in any answer is replaced by a marker of the same length.
//
// A server may redirect a read to a URL that it has signed. If the program asks for exactly that URL, policy and the
// record see a digest in place of each token. The origin still needs a grant.
package proxy
