//go:build crash

package crash

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/journal"
)

// randomPattern matches the values that differ between homes: digests, encoded keys and user codes.
var randomPattern = regexp.MustCompile(`[0-9a-f]{8,}|[A-Z2-7]{16,}|[A-Z0-9]{4}-[A-Z0-9]{4}`)

// listState lists the files, stored secrets and unfinished runs of a home, sorted.
func listState(t *testing.T, home *harness.Home) (found []string) {
	t.Helper()
	addEntry := func(kind, name string) { found = append(found, kind+" "+randomPattern.ReplaceAllString(name, "*")) }
	harness.AssertNoError(t, fs.WalkDir(os.DirFS(home.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !isLockFile(name) {
			addEntry("file", name)
		}
		return err
	}))
	for _, key := range listStoredKeys(t, home) {
		addEntry("secret", key)
	}
	unfinished, err := openJournal(home).ListUnfinishedRuns(t.Context())
	harness.AssertNoError(t, err)
	for _, run := range unfinished {
		addEntry("run", fmt.Sprintf("%s %s at %s", run.Flow, run.Status, run.State))
	}
	slices.Sort(found)
	return found
}

// isLockFile reports whether name is a lock file, which is never removed. Temporary files are excluded.
func isLockFile(name string) bool {
	return strings.Contains(name, "/locks/") && !strings.HasPrefix(path.Base(name), ".")
}

func listStoredKeys(t *testing.T, home *harness.Home) []string {
	t.Helper()
	keys, err := credentials.New(home.GetStatePath(), credentials.File).ListKeys("")
	harness.AssertNoError(t, err)
	return keys
}

func openJournal(home *harness.Home) *journal.Journal {
	return journal.New(home.GetStatePath(), journal.Options{})
}

// listInterruptedRuns returns the unfinished runs that are not parked.
func listInterruptedRuns(t *testing.T, home *harness.Home) []journal.Run {
	t.Helper()
	runs, err := openJournal(home).ListUnfinishedRuns(t.Context())
	harness.AssertNoError(t, err)
	return slices.DeleteFunc(runs, func(run journal.Run) bool { return run.Status == journal.Parked })
}

func getLatestStatuses(t *testing.T, home *harness.Home) map[string]journal.Status {
	t.Helper()
	runs, err := openJournal(home).ListRuns(t.Context(), math.MaxInt)
	harness.AssertNoError(t, err)
	statuses := map[string]journal.Status{}
	for _, run := range slices.Backward(runs) {
		statuses[run.Flow] = run.Status
	}
	return statuses
}

// subtractElements returns the multiset difference of elements and removed.
func subtractElements(elements, removed []string) []string {
	elements = slices.Clone(elements)
	for _, element := range removed {
		if i := slices.Index(elements, element); i >= 0 {
			elements = slices.Delete(elements, i, i+1)
		}
	}
	return elements
}
