package flows_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcp-connect/flows"
	"mcp-connect/internal/apperror"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

var (
	subject   = flows.Subject{Name: "subject"}
	errStep   = apperror.New(apperror.ToolFailed, apperror.StageCall, "the step failed")
	errUndo   = apperror.New(apperror.RemoteUnavailable, apperror.StageCall, "the undo failed")
	errKilled = errors.New("killed")
)

// A testingT is a *testing.T or a *rapid.T.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

// A fixture is a machine of the states a, b and c, each with an undo, and its journal.
// The effects are named after them: "a", "undo a" and so on.
type fixture struct {
	flows.Machine[*job]
	t       testingT
	dir     string
	journal *journal.Journal
	effects []string
}

// hooks map the name of an effect to the function that returns its error.
type hooks map[string]func() error

func simulateKill() error { panic(errKilled) }

func returnError(err error) func() error { return func() error { return err } }

type job struct {
	data struct {
		Note       string
		ResumeTime time.Time
	}
	hooks hooks
}

func (j *job) Record() any { return &j.data }

func newFixture(t testingT, dir string) *fixture {
	f := &fixture{t: t, dir: dir, journal: journal.New(dir, journal.Options{})}
	f.Name, f.Version = "test", 1
	effect := func(j *job, name string) error {
		f.effects = append(f.effects, name)
		if hook := j.hooks[name]; hook != nil {
			return hook()
		}
		return nil
	}
	names := []string{"a", "b", "c", "end"}
	for i, name := range names[:3] {
		f.States = append(f.States, flows.State[*job]{
			Name: name, On: flows.Edges{steps.Done: names[i+1]},
			Undo: func(j *job, _ context.Context) error { return effect(j, "undo "+name) },
			Do: func(j *job, _ context.Context) (steps.Event, error) {
				if err := effect(j, name); err != nil {
					return "", err
				}
				return steps.Done, nil
			},
		})
	}
	f.States = append(f.States, flows.State[*job]{Name: "end", End: journal.Done})
	return f
}

func (f *fixture) runWithHooks(h hooks) (journal.Run, error) {
	return f.runJob(f.t.Context(), &job{hooks: h})
}

// runJob returns errKilled if a hook kills it. As with a process, that frees its lock
// and writes nothing.
func (f *fixture) runJob(ctx context.Context, j *job) (run journal.Run, err error) {
	defer func() {
		if cause := recover(); cause == any(errKilled) {
			err = errKilled
		} else if cause != nil {
			panic(cause)
		}
	}()
	return f.Run(ctx, f.journal, subject, j)
}

// killAt leaves a run that was interrupted in the named effect.
func (f *fixture) killAt(effect string) journal.Run {
	f.t.Helper()
	_, err := f.runWithHooks(hooks{effect: simulateKill})
	assertError(f.t, err, errKilled)
	return f.getLatestRun()
}

func (f *fixture) getLatestRun() journal.Run {
	f.t.Helper()
	runs, err := f.journal.ListRuns(f.t.Context(), 1)
	if err != nil || len(runs) == 0 {
		f.t.Fatalf("no run: %v", err)
	}
	return runs[0]
}

func (f *fixture) getStoredRun(run journal.Run) journal.Run {
	f.t.Helper()
	run, err := f.journal.GetRun(f.t.Context(), run.ID)
	assertError(f.t, err, nil)
	return run
}

// breakJournal replaces the journal file with a directory, until restoreJournal.
func (f *fixture) breakJournal() error {
	path := filepath.Join(f.dir, "journal.db")
	_ = os.Rename(path, path+".backup") // there may be none yet
	return os.Mkdir(path, 0o700)
}

func (f *fixture) restoreJournal() {
	path := filepath.Join(f.dir, "journal.db")
	assertError(f.t, errors.Join(os.Remove(path), os.Rename(path+".backup", path)), nil)
}

func (f *fixture) assertEffects(expected ...string) {
	f.t.Helper()
	if !slices.Equal(f.effects, expected) {
		f.t.Fatalf("effects %q, expected %q", f.effects, expected)
	}
}

// assertHistory compares run's transitions, written as "event>state event>state".
func (f *fixture) assertHistory(run journal.Run, expected string) {
	f.t.Helper()
	var transitions []string
	for record, err := range f.journal.Records(f.t.Context(), journal.Filter{Run: run.ID}) {
		assertError(f.t, err, nil)
		transitions = append(transitions, record.Transition.Event+">"+record.Transition.To)
	}
	if actual := strings.Join(transitions, " "); actual != expected {
		f.t.Fatalf("history %q, expected %q", actual, expected)
	}
}

func (f *fixture) assertStatus(run journal.Run, expected journal.Status) {
	f.t.Helper()
	if actual := f.getStoredRun(run).Status; actual != expected {
		f.t.Fatalf("the run is %s, expected %s", actual, expected)
	}
}

func assertError(t testingT, actual, expected error) {
	t.Helper()
	if !errors.Is(actual, expected) {
		t.Fatalf("error %v, expected %v", actual, expected)
	}
}
