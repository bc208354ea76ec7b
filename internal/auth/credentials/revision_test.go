package credentials

import (
	"os"
	"testing"
	"time"
)

func TestRevisionChangesWithEachWrite(t *testing.T) {
	t.Parallel()
	runForEachStore(t, func(t *testing.T, _ *fakeKeyring, v *Vault, _ string) {
		requireNoError(t, v.SetValue(t.Context(), key, token))
		for _, records := range []recordDirectory{v.files, v.markers} {
			if records.hasRecord(key) { // two writes may fall into one tick of the file system's clock
				requireNoError(t, os.Chtimes(records.getPath(key), time.Time{}, time.Now().Add(-time.Minute)))
			}
		}
		first := v.GetRevision(key)
		requireNoError(t, v.SetValue(t.Context(), key, newToken))
		second := v.GetRevision(key)
		requireNoError(t, v.DeleteValue(t.Context(), key))
		if deleted := v.GetRevision(key); first == "" || second == "" || second == first || deleted != "" {
			t.Errorf("the revisions are %q, %q and, after Delete, %q", first, second, deleted)
		}
	})
}
