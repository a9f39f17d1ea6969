package action

// HTTPRequest is one HTTP exchange. It writes unless its method is GET or HEAD.
const HTTPRequest = "http.request"

// HTTPRequestParams are the params of [HTTPRequest].
type HTTPRequestParams struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`

	// In place of a body that is large or no text, a sandbox's proxy gives its SHA-256 in hex, and its size in bytes.
	// No other proposer may.
	BodyDigest string `json:"body_digest,omitempty"`
	BodySize   int64  `json:"body_size,omitempty"`
}

// HTTPRequestResult is the server's answer, whatever its status.
type HTTPRequestResult struct {
	Status    int               `json:"status"`
	Headers   map[string]string `json:"headers"` // repeated headers are joined with ", "
	Body      string            `json:"body"`
	Truncated bool              `json:"truncated,omitempty"` // the body is incomplete
}
