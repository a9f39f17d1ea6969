package toolcall

import (
	"slices"
	"testing"

	"github.com/writ-engine/writ/engine"
)

func TestAnAddressInFullWidthFormsIsAMention(t *testing.T) {
	got := mentions([]engine.Text{{Text: "copy ana＠a.example and ｂｅｎ@ｂ．example"}}, nil)
	if !slices.Equal(got, []string{"ana@a.example", "ben@b.example"}) {
		t.Errorf("got %q", got)
	}
}
