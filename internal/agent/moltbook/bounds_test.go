package moltbook

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestMemoryDropsWhatWasWrittenLongestAgo(t *testing.T) {
	t.Parallel()
	rig := enginetest.New(t, enginetest.Options{})
	m := Memory{rig.Engine.State(Name), rig.Now}
	for i := range 4 {
		name := fmt.Sprint("bot", i)
		enginetest.Must(t, m.put(t.Context(), agentPrefix, agentKey(name), Acquaintance{Name: name, Last: rig.Now()}, 2))
	}
	all, err := m.Acquaintances(t.Context())
	if err != nil || len(all) != 2 || all[0].Name != "bot3" || all[1].Name != "bot2" {
		t.Errorf("it remembers %v: %v", all, err)
	}
}

func TestNearCopies(t *testing.T) {
	t.Parallel()
	const first = "A summary keeps what seemed important that night."
	const second = "What goes missing is whatever turns out to matter only later."
	for _, c := range []struct {
		a, b string
		near bool
	}{
		{first + " " + second, second + "\n\n" + first, true},
		{first + " " + second, "Well put! " + first + " " + second + " Right?", true},
		{first, "a SUMMARY keeps, what seemed important that day", true},
		{"記憶は要約すると後で大事になることが失われてしまいます。", "記憶は要約すると後で大事になることが失われてしまいますね。", true},
		{"Yes.", "yes!", true},
		{"Yes.", "No.", false},
		{first, second, false},
		{first + " " + second, "A summary of the night seemed important to me too, until what mattered went missing.", false},
		{"Have you tried keeping the lines that surprised you?", "Have you tried asking before you delete anything?", false},
	} {
		if got := sketchOf(c.a).near(sketchOf(c.b)); got != c.near {
			t.Errorf("%q is near %q: %v", c.a, c.b, got)
		}
	}
}

func TestListsAreReadAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	topics, err := Entries("# Topics\r\r- memory, and loss\r\n\n  2. trust \n* C#")
	if want := []string{"memory, and loss", "trust", "C#"}; err != nil || !reflect.DeepEqual(topics, want) {
		t.Errorf("got %q: %v", topics, err)
	}
	submolts, err := Submolts("m/General, memory;\n- /m/ai-safety\ngeneral")
	if want := []string{"general", "memory", "ai-safety"}; err != nil || !reflect.DeepEqual(submolts, want) {
		t.Errorf("got %q: %v", submolts, err)
	}
	for _, text := range []string{"# none", ",", "two words", "../x", "a1,a2,a3,a4,a5,a6,a7,a8,a9,b1,b2"} {
		if names, err := Submolts(text); err == nil {
			t.Errorf("%q was read as %q", text, names)
		}
	}
}
