package credentials

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(keyMarker *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a command-line flag overrides this
	keyMarker.Run()
}

// A process kill is simulated by a snapshot of the disk and the keyring before a keyring call. The next
// operation starts from that snapshot.
func TestInterruptedWriteKeepsOldOrNewValue(t *testing.T) {
	t.Parallel()
	newDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		f, dir := newFakeKeyring(128), newDir()
		var old []byte
		for i := range 4 {
			v := f.newVault(dir, rapid.SampledFrom([]StoreKind{Keyring, Keyring, File}).Draw(t, "kind"))
			expected := bytes.Repeat([]byte{byte(i)}, rapid.SampledFrom([]int{400, 200, 1}).Draw(t, "size"))
			remainingCalls := rapid.IntRange(0, 16).Draw(t, "calls before the kill")

			live, liveDir := f, dir
			live.beforeCall = func() error {
				remainingCalls--
				if remainingCalls != -1 {
					return nil
				}
				f, dir = live.cloneKeyring(), newDir()
				return os.CopyFS(dir, os.DirFS(liveDir))
			}
			switch rapid.SampledFrom([]string{"set", "update", "delete"}).Draw(t, "change") {
			case "set":
				requireNoError(t, v.SetValue(t.Context(), key, expected))
			case "update":
				requireNoError(t, v.UpdateValue(t.Context(), key, expected))
			case "delete":
				expected = nil
				requireNoError(t, v.DeleteValue(t.Context(), key))
			}
			live.beforeCall = nil
			assertValue(t, v, key, expected)

			actual := lookupValue(t, f.newVault(dir, Keyring), key)
			if !bytes.Equal(actual, old) && !bytes.Equal(actual, expected) {
				t.Fatalf("after the kill: %x, expected %x or %x", actual, old, expected)
			}
			old = actual
		}

		v := f.newVault(dir, Keyring)
		if rapid.Bool().Draw(t, "overwrite") {
			requireNoError(t, v.SetValue(t.Context(), key, token))
			if len(f.entries) != 1 {
				t.Fatalf("a small value has %d entries", len(f.entries))
			}
		}
		requireNoError(t, v.DeleteValue(t.Context(), key))
		if remainingFiles := listRecordFiles(t, dir); len(remainingFiles)+len(f.entries) > 0 {
			t.Fatalf("left %d entries and the files %q", len(f.entries), remainingFiles)
		}
	})
}
