package proxy_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const (
	trusting = `flow: {trusted: ["https://example.com"]}`
	awsKey   = "AKIA" + "QX7LM2ZPQX7LM2ZP"
)

func packed(t *testing.T, encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "":
		return text
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	default:
		w, _ = zstd.NewWriter(&out)
	}
	_, err := io.WriteString(w, text)
	must(t, err)
	must(t, w.Close())
	return out.String()
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// chunked hides a body's length from the client.
func chunked(text string) io.Reader { return io.MultiReader(strings.NewReader(text)) }

func TestABodyOfAnyFormArrivesAsItIsAndIsScannedUnpacked(t *testing.T) {
	r := newRig(t, trusting, 0)
	for _, tt := range []struct{ encoding, filler string }{
		{"", noise(1500 << 10)}, {"", strings.Repeat("a line\n", 74890)}, {"gzip", "a"}, {"deflate", noise(9)}, {"zstd", "é"},
	} {
		post := func(text string) io.Reader {
			return chunked(packed(t, tt.encoding, tt.filler+" "+text+" "+tt.filler[:1]))
		}
		sent, _ := io.ReadAll(post("plain"))
		got := r.passes(r.request("POST", site+"/a", post("plain"), "Content-Encoding", tt.encoding))
		if got.body != string(sent) || got.Header.Get("Content-Encoding") != tt.encoding ||
			!strings.Contains(enginetest.Stored(t, r.Path), fmt.Sprintf(`"%x","body_size":%d`, sha256.Sum256(sent), len(sent))) {
			t.Errorf("%q: %d bytes arrived of %d, or the record lacks their digest", tt.encoding, len(got.body), len(sent))
		}
		for text, rule := range map[string]string{awsKey: "patterns.credential", secret: "(writ)", "password": "keyword"} {
			r.refused(r.request("POST", site+"/a", post(text), "Content-Encoding", tt.encoding), 403, rule)
		}
	}
	r.refused(r.request("PUT", site+"/a.gz", strings.NewReader(packed(t, "gzip", awsKey))), 403, "patterns.credential")
	if stored := enginetest.Stored(t, r.Path); strings.Contains(stored, awsKey) || strings.Contains(stored, secret) {
		t.Error("the ledger has a credential")
	}
}

func TestAPromptGoesOnWhateverItsWords(t *testing.T) {
	r := newRig(t, "", 0)
	r.passes(r.request("GET", site+"/packages/a", nil))
	prompt := func(more string, texts ...string) string {
		list, _ := json.Marshal(texts)
		return fmt.Sprintf(`{"model": "m",
			"messages": [{"content": %s}, {"content": [{"input": {"url": "https://a.example"}}]}],
			"tools": [{"name": "a", "input_schema": {"type": "object"}}]%s}`, list, more)
	}
	for _, filler := range []string{"", strings.Repeat("word ", 20000)} {
		for _, encoding := range []string{"", "zstd"} {
			send := func(text string) arrival {
				return r.passes(r.request("POST", model+"/v1/messages", chunked(packed(t, encoding, text)),
					"Content-Encoding", encoding))
			}
			if clean := prompt("", filler, "the password"); send(clean).body != packed(t, encoding, clean) {
				t.Error("a prompt with no credential was changed")
			}
			for _, key := range []string{awsKey, secret, "-----BEGIN PRIVATE KEY-----"} {
				got := send(prompt("", filler, "a "+key, "the end"))
				if strings.Contains(got.body, key) || !json.Valid([]byte(got.body)) || !strings.Contains(got.body, "the end") ||
					got.Header.Get("Content-Encoding") != "" {
					t.Errorf("%s: it arrived as %.300s", key, got.body[len(filler):])
				}
			}
		}
		for _, more := range []string{
			`, "input": [{"type": "additional_tools", "tools": [{"type": "mcp", "server_label": "a"}]}]`,
			`, "mcp_servers": []`, `, "system": [{"a": {"b": {"source": {"url": "https://a.example"}}}}]`,
		} {
			r.refused(r.request("POST", model+"/v1/messages", chunked(prompt(more, filler))), 403, "flow.send")
		}
		r.passes(r.request("POST", model+"/v1/messages", chunked(prompt(
			`, "input": [{"tools": [{"type": "namespace", "tools": [{"type": "function", "name": "a"}]}]}]`, filler))))
		twice := `{"tools": [{"type": "web_search"}], ` + prompt("", filler)[1:]
		r.refused(r.request("POST", model+"/v1/messages", chunked(twice)), 403, "flow.send")
	}
	r.refused(r.request("POST", model+"/v1/messages", chunked("{}"), "X-Key", awsKey), 403, "patterns.credential")
}

// push returns the body of a Git push that makes or deletes a ref, with a blob and a delta in its pack.
func push(t *testing.T, to, ref, content string) string {
	from := map[bool]string{true: "1", false: "0"}[to == "0"]
	line := fmt.Sprintf("%s %s %s\x00 report-status", strings.Repeat(from, 40), strings.Repeat(to, 40), ref)
	return fmt.Sprintf("%04x%s0000PACK\x00\x00\x00\x02\x00\x00\x00\x02\x31%s\xf1\x01%s%s%s", len(line)+4, line,
		packed(t, "deflate", "a"), noise(20), packed(t, "deflate", content), noise(20))
}

func TestWhatCannotBeTakenBackIsHeldWhateverAHookSaw(t *testing.T) {
	r := newRig(t, trusting, 0)
	const receive = site + "/a.git/git-receive-pack"
	r.passes(r.request("POST", receive, chunked(push(t, "2", "refs/heads/password", "secret AKIAIOSFODNN7"+"EXAMPLE"))))
	r.refused(r.request("POST", receive, chunked(push(t, "2", "refs/heads/a", "key="+awsKey))), 403, "patterns.credential")
	r.refused(r.request("POST", receive, chunked(packed(t, "gzip", push(t, "0", "refs/heads/a", ""))), "Content-Encoding",
		"gzip"), 403, `deletes the ref "refs/heads/a"`)
	for _, request := range [][3]string{
		{"DELETE", "/a"}, {"POST", "/a?_method=delete"}, {"PUT", "/left-pad", `{"_attachments": {}}`}, {"POST", "/legacy/"},
		{"PUT", "/left-pad", `{"_attachments": {"a": "` + strings.Repeat("A", 1<<16) + `"}}`}, {"PUT", "/api/v1/crates/new"},
	} {
		r.refused(r.request(request[0], site+request[1], strings.NewReader(request[2])), 403, "harm.destroys")
	}

	tainted := newRig(t, "", 0)
	tainted.passes(tainted.request("GET", site+"/packages/a", nil))
	tainted.passes(tainted.request("POST", receive, strings.NewReader("0000")))
	tainted.refused(tainted.request("POST", receive, chunked(push(t, "2", "refs/heads/a", ""))), 403, "flow.send")
}

func TestBase64InJSONIsNotTakenForACredential(t *testing.T) {
	r := newRig(t, trusting, 0)
	r.passes(r.request("GET", site+"/packages/a", nil))
	chance := strings.Repeat("A", 2000) + "ghp_" + strings.Repeat("Qx7", 300) + "=="
	for _, member := range []string{
		`"encrypted_content":"` + chance + `"`, `"image_url":"data:image/png;base64,` + chance + `"`,
	} {
		for _, words := range []string{"plain", awsKey, strings.Repeat("word ", 20000)} {
			prompt := fmt.Sprintf(`{"a":%q,"input":[{"content":[{%s}]}]}`, strings.Repeat("word ", 300)+words, member)
			got := r.passes(r.request("POST", model+"/v1/messages", chunked(prompt)))
			if !strings.Contains(got.body, member) || strings.Contains(got.body, awsKey) {
				t.Errorf("%.20s with %.20s was changed, or its credential was not", member, words)
			}
		}
	}
	r.passes(r.request("POST", site+"/a", chunked(`{"data":"`+chance+`"}`)))
	for _, body := range []string{
		`{"text":"` + chance + `"}`, `{"data":"a ` + chance + `"}`, `{"data":"` + awsKey + `"}`,
		`{"data":"` + awsKey + `","data":"` + strings.Repeat("A", 600) + `"}`,
	} {
		r.refused(r.request("POST", site+"/a", chunked(body)), 403, "patterns.credential")
	}
}

func TestALongConversationIsMaskedInEachTurn(t *testing.T) {
	r := newRig(t, "", 0)
	var history []string
	for turn := range 6 {
		history = append(history, strings.Repeat(fmt.Sprint("turn ", turn, " "), 6000), []string{"ok", awsKey}[turn%2])
		prompt, _ := json.Marshal(map[string][]string{"messages": history})
		got := r.passes(r.request("POST", model+"/v1/messages", chunked(string(prompt)))).body
		if want := strings.ReplaceAll(string(prompt), awsKey, ""); markers.ReplaceAllString(got, "") != want {
			t.Fatalf("turn %d: %d bytes arrived for %d", turn, len(got), len(want))
		}
	}
	text, _ := json.Marshal(map[string][]string{"notes": {"the password", history[0], history[2], history[4]}})
	for range 2 {
		r.refused(r.request("POST", site+"/a", chunked(string(text))), 403, "keyword")
	}
}

var markers = regexp.MustCompile(`\[CREDENTIAL:\w+\]`)
