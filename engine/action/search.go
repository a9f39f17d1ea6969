package action

// WebSearch puts one query to the search server. It does not write, but the query leaves the machine.
const WebSearch = "web.search"

// WebSearchParams are the params of [WebSearch].
type WebSearchParams struct {
	Query  string `json:"query"`
	Thread string `json:"thread,omitempty"` // the mail thread that it is asked for
}

// WebSearchResult holds the best hits. All of it is others' text.
type WebSearchResult struct {
	Results []WebSearchHit `json:"results"`
	// Suspended is set when there is no hit. It names the engines that the server did not ask, which might have had one.
	Suspended []string `json:"suspended,omitempty"`
}

// A WebSearchHit is one page that was found.
type WebSearchHit struct {
	URL     string `json:"url"`
	Title   string `json:"title"`
	Content string `json:"content"`
}
