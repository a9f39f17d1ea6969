// Package failure classifies the errors of actions that make more than one request.
package failure

import (
	"errors"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine"
)

// AfterRequest returns the error of a step that followed a request of the same action. Even if that step sent nothing,
// the action did, so the error no longer wraps [engine.ErrNotSent] and the try is charged.
func AfterRequest(err error) error {
	if !errors.Is(err, engine.ErrNotSent) {
		return err
	}
	class := engine.ErrNotDone
	if errors.Is(err, engine.ErrRefused) {
		class = engine.ErrRefused
	}
	return fmt.Errorf("%w: %s", class, strings.TrimPrefix(err.Error(), class.Error()+": "))
}
