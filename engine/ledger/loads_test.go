package ledger_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestASignedBundleMustBeShownToBeNewerThanTheLast(t *testing.T) {
	// A step is REVISION@BUILT=DIGEST. It is refused with a ! before it, unsigned with ~, and a rollback with <.
	for _, history := range []string{
		"9 10 !9 10 !02 11",
		"v1.9.0 v1.10.0+abc !v1.9.9 !v1.10 v2",
		"2026-12-01T09:00:00Z !2026-11-30T23:00:00Z 2027-01-01T00:00:00Z",
		"2@1 !1@2 !2@0=other 2@3=other !2@1",
		"beef@2 !cafe@1 cafe@3 !cafe=stock !99=stock 1@4",
		"beef !cafe !beef=other <cafe !beef !1 cafe",
		"7 !7=other !1234abc",
		"20261201T090000Z@1 17@2 !20261201T090000Z@1 !2026-11-30@0 !20261202T090000Z 2026-12-03@3",
		"=b !=a !=c <=c !=b",
		"5 ~1 !4 5 <3 3 4 !3",
	} {
		l, err := ledger.Open(t.Context(), ledger.Config{Source: enginetest.Source(t)})
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		var want ledger.Load
		for step := range strings.FieldsSeq(history) {
			b := ledger.Load{Signed: step[0] != '~', Rollback: step[0] == '<'}
			rest, digest, _ := strings.Cut(strings.TrimLeft(step, "!~<"), "=")
			revision, built, _ := strings.Cut(rest, "@")
			if second, err := strconv.ParseInt(built, 10, 64); err == nil {
				b.Built = time.Unix(1e9+second, 123456789)
			}
			b.Revision, b.Digest = revision, revision+digest
			if err := l.RecordLoad(t.Context(), b, nil); errors.Is(err, ledger.ErrOlder) != (step[0] == '!') {
				t.Fatalf("%s, at %s: %v", history, step, err)
			} else if err == nil {
				want = b
			}
			if last, err := l.Loads(t.Context(), 1); err != nil || last[0].Digest != want.Digest {
				t.Fatalf("%s, at %s: in force is %+v, %v", history, step, last, err)
			} else if changes, err := l.CheckLoad(t.Context(), want); changes || err != nil {
				t.Fatalf("%s, at %s: the same again: %v, %v", history, step, changes, err)
			}
		}
	}
}
