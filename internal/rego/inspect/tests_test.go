package inspect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/writ-engine/writ/internal/rego/inspect"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// mixed has a test for each way to end.
var mixed = map[string]string{
	"lists/data.yaml": "most: 2",
	"size.rego": `package size
fits(n) if n <= data.lists.most
never if {
	input.a
	input.b
}
clash(_) := 1
clash(_) := 2
`,
	"size_test.rego": `package size_test
import data.size
test_passes if size.fits(2)
test_passes if size.fits(1)
test_fails if {
	print("so far")
	n := 1 + 2
	n == 4
}
test_table[name] if {
	some name, n in {"small": 1, "große": 3}
	size.fits(n)
}
test_errs if size.clash(1)
todo_test_later if false
`,
}

func TestEachWayToEndIsReportedWithWhatHelps(t *testing.T) {
	t.Parallel()
	bundle := fstest.MapFS{}
	for name, text := range mixed {
		bundle[name] = &fstest.MapFile{Data: []byte("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))}
	}
	results, coverage, err := inspect.Test(t.Context(), bundle, "", true)
	enginetest.Must(t, err)
	var got []string
	for _, r := range results {
		got = append(got, fmt.Sprint(r.Line, " ", strings.TrimPrefix(r.Name, "data.size_test."), " ", r.Outcome))
	}
	if want := []string{
		"3 test_passes pass", "4 test_passes#01 pass", "5 test_fails fail", "10 test_table/große fail",
		"10 test_table/small pass", "14 test_errs error", "15 todo_test_later skip",
	}; !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
	for i, want := range map[int]string{2: ":8: this does not hold:\n\tn == 4\n\t|\n\t3\nso far", 5: "conflict"} {
		if !strings.Contains(results[i].Detail, want) {
			t.Errorf("got %q, want %q", results[i].Detail, want)
		}
	}
	if missed := coverage[0].Missed; !slices.Equal(missed, []int{3, 4, 5}) {
		t.Errorf("%s missed %v", coverage[0].File, missed)
	}
	if results, _, err := inspect.Test(t.Context(), bundle, "passes", true); err != nil || len(results) != 2 {
		t.Errorf("with a filter: %v, %v", results, err)
	}
}

func TestATestReachesNoHost(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	defer server.Close()
	test := fmt.Sprintf(`package a_test
		test_send if http.send({"method": "GET", "url": %q})`, server.URL)
	bundle := fstest.MapFS{"a.rego": {Data: []byte("package a")}, "a_test.rego": {Data: []byte(test)}}
	results, _, err := inspect.Test(t.Context(), bundle, "", true)
	if err != nil || results[0].Outcome != "fail" {
		t.Errorf("got %v, %v", results, err)
	}
}
