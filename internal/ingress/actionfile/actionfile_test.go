package actionfile_test

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/ingress/actionfile"
)

// read returns the key of each value that is passed on, and ! for one that the engine would refuse.
func read(t *testing.T, text string) (keys string, err error) {
	text = strings.NewReplacer("A", `{"key":"a"}`, "B", `{"key":"b"}`, "C", `{"key":"c"}`).Replace(text)
	err = actionfile.Read(t.Context(), strings.NewReader(text), func(value []byte) error {
		a := struct{ Key string }{"!"}
		_ = json.Unmarshal(value, &a)
		keys += a.Key
		return nil
	})
	return keys, err
}

func TestEachWayOfSavingActionsReadsLikeJSONLines(t *testing.T) {
	var pretty bytes.Buffer
	_ = json.Indent(&pretty, []byte(`[{"key":"a","params":{"list":[{"key":"x"}]}},{"key":"b"},{"key":"c"}]`), "", "\t")
	for _, text := range []string{
		"A\nB\nC", "\uFEFFA\r\n\r\n  B\r\nC\r\n", "[\nA,\nB,\nC\n]\n", "[\r\n  A,\r\n  B,\r\n  C\r\n]", "[A,B,C]",
		"[A,\n B,\n C]", "[A\n,B\n,C]", pretty.String(), "A\n[\nB\n]\nC", "[A]\n[B, C]", "A,\nB,\nC",
		"{\n  \"key\": \"a\"\n}\n{\n  \"key\": \"b\"\n},{\n  \"key\": \"c\"\n}\n",
		"{\"key\": \"a\", \"params\": {\n  \"x\": 1\n}}\n{\"key\": \"b\",\n \"params\": {}}\nC",
	} {
		if keys, err := read(t, text); keys != "abc" || err != nil {
			t.Errorf("%q gives %q, %v", text, keys, err)
		}
	}
}

func TestABadLineSpoilsNoOther(t *testing.T) {
	for _, bad := range []string{
		"{", "[", "]", "[]", "[1,2]", "[INFO] start", "nonsense", `{"key":`, `{"key":"x",`, `{"params":{`, `{"to":[`,
		`[{"k":1},`, `{"key":"` + strings.Repeat("x", 2<<20) + `"}`,
	} {
		for text, want := range map[string]string{
			bad + "\nA\nB\n": "!ab", "A\n" + bad + "\nB\nC": "a!bc", "A\n" + bad + "\nB": "a!b", "A\nB\n" + bad: "ab!",
			"A\n{\n" + bad + "\nB\nC": "a!!bc",
		} {
			if keys, err := read(t, text); keys != want || err != nil {
				t.Errorf("%.60q gives %q, %v", text, keys, err)
			}
		}
	}
}

func TestNoPartOfAFaultyDocumentIsPassedOn(t *testing.T) {
	for text, want := range map[string]string{
		"[\nA,\nB,\nC\n":                   "line 4: the JSON that begins on line 1",
		"[\nA,\nB,\nC,\n]":                 "line 5: the JSON that begins on line 1",
		"\n[\n  A\n  B\n]":                 "line 4: the JSON that begins on line 2",
		"[\n{\"key\": a},\nB,\nC\n]":       "line 2: the JSON that begins on line 1",
		"{\n  \"all\": [\n  A,\n  B\n}\nC": "line 5: the JSON that begins on line 1",
	} {
		if keys, err := read(t, text); keys != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q, %v", text, keys, err)
		}
	}
	if keys, err := read(t, "{\"actions\": [\nA,\nB\n]}"); keys != "!" || err != nil {
		t.Errorf("actions inside an object give %q, %v", keys, err)
	}
}

func TestEachActionIsPassedOnBeforeTheNextIsWritten(t *testing.T) {
	in, out := io.Pipe()
	passed := make(chan bool)
	go func() {
		_ = actionfile.Read(t.Context(), in, func([]byte) error { passed <- true; return nil })
		close(passed)
	}()
	for _, text := range []string{"{}\n", "{\"kind\": \"cut\n", "{\n \"a\": 1\n}\n", "[\n{}\n]\n"} {
		_, _ = io.WriteString(out, text)
		<-passed
	}
	_ = out.Close()
	if <-passed {
		t.Error("more was passed on than was written")
	}
}
