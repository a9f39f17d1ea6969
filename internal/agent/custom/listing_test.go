package custom

import (
	"slices"
	"strings"
	"testing"
)

func TestItemsAreFoundAsServersListThem(t *testing.T) {
	for name, c := range map[string]struct {
		each ForEach
		data []string
		ids  []string
	}{
		"a bare list": {
			ForEach{}, []string{`[{"id": "a"}, {"id": 12345678901234567890}]`}, []string{"a", "12345678901234567890"},
		},
		"paths": {
			ForEach{Items: "data.all", ID: "key.n"}, []string{`{"data": {"all": [{"key": {"n": 1}}]}}`}, []string{"1"},
		},
		"ids alone":        {ForEach{}, []string{`["a", 2]`}, []string{"a", "2"}},
		"a block for each": {ForEach{}, []string{`{"id": 1}`, `{"id": 2}`}, []string{"1", "2"}},
		"a line for each":  {ForEach{}, []string{" {\"id\": 1}\n{\"id\": 2}\n"}, []string{"1", "2"}},
		"wrapped":          {ForEach{}, []string{`{"result": [{"id": 1}]}`}, []string{"1"}},
		"wrapped, none":    {ForEach{}, []string{`{"result": []}`}, nil},
		"an empty text":    {ForEach{}, nil, nil},
		"after a sentence": {ForEach{}, []string{"Found one.", `[{"id": 1}]`}, []string{"1"}},
		"none":             {ForEach{Items: "all"}, []string{`{"all": null}`}, nil},
		"no id":            {ForEach{}, []string{`[{"id": null}, {}]`}, []string{"", ""}},
	} {
		items, err := c.each.items(result{data: c.data, texts: []string{""}})
		var ids []string
		for _, item := range items {
			ids = append(ids, c.each.idOf(item))
		}
		if err != nil || !slices.Equal(ids, c.ids) {
			t.Errorf("%s: got %q, %v", name, ids, err)
		}
	}
}

func TestOthersTextNeverNamesARun(t *testing.T) {
	for _, id := range []string{"a b", "\x1b[2J", "../x", "ghp_" + strings.Repeat("aB3", 12), "=1"} {
		if got := workID(id); !strings.HasPrefix(got, "item:=") || len(got) != 30 {
			t.Errorf("%q is %q", id, got)
		}
	}
}
