package journal

import (
	"os"
	"path/filepath"
	"testing"
)

// A running 1.5.0 excludes this release only if both lock the same file.
func TestLockNameMatchesRelease150(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	unlock, err := j.TryLock("/work/榴.json", "test")
	assertNoError(t, err)
	defer unlock()
	_, err = os.Stat(filepath.Join(j.lockDirectory, "b110289d9da18519fb21ebb31518aa4f"))
	assertNoError(t, err)
}
