package store

import "testing"

func TestALookupHoldsNoTransactionAndItsWriteHappensOnce(t *testing.T) {
	db := open(t, newPath(t))
	looks := 0
	look := func() string {
		looks++
		// This would wait for ever if the writer were still held.
		check(t, db.Write(t.Context(), recordIn("other", "s")))
		return "seen"
	}
	for call := int64(1); call <= 2; call++ {
		got, err := Change(t.Context(), db, func(tx *Tx) (string, error) {
			if err := recordIn("w", "s")(tx); err != nil {
				return "", err
			}
			// A caller that drops the error must not commit on a fact that it never got.
			fact, _ := Outside(tx, "key", look)
			return fact, nil
		})
		if err != nil || got != "seen" || int64(looks) != call {
			t.Fatalf("call %d gave %q after %d looks: %v", call, got, looks, err)
		}
	}
	wantGapless(t, db, "w", 2)
}

func TestAReadGetsEachLookupOnce(t *testing.T) {
	db := open(t, newPath(t))
	looks := 0
	sum, err := Fetch(t.Context(), db, func(tx *Tx) (sum int, err error) {
		for _, n := range []int{1, 2, 1} {
			tenfold, err := Outside(tx, n, func() int {
				looks++
				return 10 * n
			})
			if err != nil {
				return 0, err
			}
			sum += tenfold
		}
		return sum, nil
	})
	if err != nil || sum != 40 || looks != 2 {
		t.Errorf("got %d after %d looks: %v", sum, looks, err)
	}
}
