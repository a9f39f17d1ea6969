package failure

import (
	"errors"
	"fmt"
	"testing"

	"github.com/writ-engine/writ/engine"
)

func TestAnActionThatMadeARequestIsNeverUnsent(t *testing.T) {
	unsent := fmt.Errorf("%w: connecting", engine.ErrNotSent)
	err := AfterRequest(unsent)
	if errors.Is(err, engine.ErrNotSent) || !errors.Is(err, engine.ErrNotDone) || err.Error() != unsent.Error() {
		t.Errorf("got %v", err)
	}
	if err := AfterRequest(errors.Join(engine.ErrRefused, unsent)); !errors.Is(err, engine.ErrRefused) {
		t.Errorf("a refusal became %v", err)
	}
}
