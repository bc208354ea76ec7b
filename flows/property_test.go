package flows_test

import (
	"context"
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mcp-connect/journal"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and overrides these.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "60")
	m.Run()
}

// For any sequence of failures, a run ends with all of its effects applied or none.
// Steps are applied in order, and undone in reverse order.
func TestRunsAreAtomic(t *testing.T) {
	t.Parallel()
	newDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, newDir())
		names := []string{"a", "b", "c"}
		var applied []string
		attempt := func(outcomes ...string) error {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			isJournalBroken := false
			runEffect := func(effect func()) error {
				outcome := rapid.SampledFrom(outcomes).Draw(t, "outcome")
				if isJournalBroken {
					t.Fatalf("an effect after a failed write: %q", f.effects)
				}
				if outcome == "ok" || rapid.Bool().Draw(t, "takes effect") || outcome == "lose the journal" {
					effect()
				}
				switch outcome {
				case "fail":
					return errStep
				case "kill":
					return simulateKill()
				case "cancel":
					cancel()
					return ctx.Err()
				case "lose the journal":
					isJournalBroken = true
					return f.breakJournal()
				}
				return nil
			}
			h := hooks{}
			for i, name := range names {
				// Both the do and the undo find the earlier steps applied, and no later one.
				hook := func(after []string) func() error {
					return func() error {
						if len(applied) != i && len(applied) != i+1 {
							t.Fatalf("%q are applied at the last of %q", applied, f.effects)
						}
						return runEffect(func() { applied = after })
					}
				}
				h[name], h["undo "+name] = hook(names[:i+1]), hook(names[:i])
			}
			_, err := f.runJob(ctx, &job{hooks: h})
			if isJournalBroken {
				f.restoreJournal()
			}
			return err
		}

		// Five attempts do not exceed the resume limit.
		for range 5 {
			err := attempt("ok", "ok", "ok", "ok", "fail", "kill", "cancel", "lose the journal")
			switch status := f.getLatestRun().Status; {
			case (err == nil) != (status == journal.Done):
				t.Fatalf("the run is %s with the error %v", status, err)
			case status == journal.Done && !slices.Equal(applied, names),
				status == journal.Failed && len(applied) > 0:
				t.Fatalf("the run is %s with %q applied", status, applied)
			case status == journal.Done:
				applied = nil
			}
		}
		assertError(t, attempt("ok"), nil)
		unfinished, err := f.journal.ListUnfinishedRuns(t.Context())
		if err != nil || len(unfinished) > 0 || !slices.Equal(applied, names) {
			t.Fatalf("%q are applied, and unfinished are %+v: %v", applied, unfinished, err)
		}
	})
}
