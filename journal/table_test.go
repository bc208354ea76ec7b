package journal

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestRowsAreStoredByTableAndListedByPrefix(t *testing.T) {
	t.Parallel()
	j, ctx := newTestJournal(t, Options{}), t.Context()
	sizes, long := j.OpenTable[int]("size"), "b/"+strings.Repeat("x", 5000)
	_, found, err := sizes.GetValue(ctx, "a/1")
	assertNoError(t, err)
	assertEqual(t, found, false)

	for key, value := range map[string]int{"a/2": 2, "a/1": 0, long: 3} {
		assertNoError(t, sizes.SetValue(ctx, key, value))
	}
	assertNoError(t, j.OpenTable[string]("sizes").SetValue(ctx, "a/3", "other"))
	assertNoError(t, j.SignalTopic(ctx, "a/4"))
	_, found, err = sizes.GetValue(ctx, "a/1")
	assertNoError(t, err)
	assertEqual(t, found, true)
	list, err := sizes.ListRows(ctx, "a/")
	assertNoError(t, err)
	assertEqual(t, list, []Row[int]{{"a/1", 0}, {"a/2", 2}})

	assertNoError(t, sizes.DeleteValue(ctx, "a/1"))
	assertNoError(t, sizes.DeleteValue(ctx, "never set"))
	list, err = sizes.ListRows(ctx, "")
	assertNoError(t, err)
	assertEqual(t, list, []Row[int]{{"a/2", 2}, {long, 3}})
}

func TestConcurrentUpdatesAreAtomic(t *testing.T) {
	t.Parallel()
	counts := newTestJournal(t, Options{LockTimeout: time.Minute}).OpenTable[int]("count")
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if err := counts.UpdateValue(t.Context(), "n", func(n *int, _ bool) bool {
				*n++
				return true
			}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	n, _, err := counts.GetValue(t.Context(), "n")
	assertNoError(t, err)
	assertEqual(t, n, 16)
}

func TestSkippedUpdateWritesNothing(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	assertNoError(t, j.OpenTable[int]("count").UpdateValue(t.Context(), "n", func(n *int, found bool) bool {
		*n = 1
		return found
	}))
	_, err := os.Stat(j.path)
	assertErrorIs(t, err, os.ErrNotExist)
}
