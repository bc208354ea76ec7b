package credentials

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcp-connect/internal/apperror"
)

var (
	token    = []byte("token")
	newToken = []byte("new token")
	bigToken = bytes.Repeat([]byte("\x00\xffé\nx"), 1024)
)

func runForEachStore(t *testing.T, test func(t *testing.T, f *fakeKeyring, v *Vault, dir string)) {
	t.Helper()
	for _, kind := range []StoreKind{Keyring, File} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			f, dir := newFakeKeyring(windowsLimit), t.TempDir()
			test(t, f, f.newVault(dir, kind), dir)
		})
	}
}

func TestValuesRoundTripAndDeleteRemovesRecords(t *testing.T) {
	t.Parallel()
	runForEachStore(t, func(t *testing.T, f *fakeKeyring, v *Vault, dir string) {
		requireNoError(t, v.CheckWritable(t.Context()))
		for _, value := range [][]byte{bigToken, bigToken[1:], {}, token, bigToken} {
			requireNoError(t, v.SetValue(t.Context(), key, value))
			assertValue(t, v, key, value)
		}
		if kind, ok := v.FindStore(key); !ok || kind != v.GetStoreKind() {
			t.Errorf("Where = %q, %v", kind, ok)
		}
		requireNoError(t, v.DeleteValue(t.Context(), key))
		requireNoError(t, v.DeleteValue(t.Context(), key))
		assertValue(t, v, key, nil)
		if remainingFiles := listRecordFiles(t, dir); len(remainingFiles)+len(f.entries) > 0 {
			t.Errorf("left %d entries and the files %q", len(f.entries), remainingFiles)
		}
	})
}

func listRecordFiles(t tester, dir string) []string {
	t.Helper()
	files, err := fs.Glob(os.DirFS(dir), "[ck]*/*")
	requireNoError(t, err)
	return files
}

func TestKeysAreNotInterpretedAsPaths(t *testing.T) {
	t.Parallel()
	runForEachStore(t, func(t *testing.T, _ *fakeKeyring, v *Vault, dir string) {
		keys := []string{
			"secret/A", "secret/a", "../../up", `..\up`, "/abs", "CON", "", "a\x00\n\xff*[",
			strings.Repeat("K", maxKeyLength),
		}
		for _, key := range keys {
			requireNoError(t, v.SetValue(t.Context(), key, []byte("of "+key)))
		}
		for _, key := range keys {
			assertValue(t, v, key, []byte("of "+key))
		}
		for prefix, expected := range map[string][]string{
			"": slices.Sorted(slices.Values(keys)), "secret/": keys[:2], "Secret": nil,
		} {
			if actual, err := v.ListKeys(prefix); err != nil || !slices.Equal(actual, expected) {
				t.Errorf("Keys(%q) = %q, %v", prefix, actual, err)
			}
		}
		folded := map[string]bool{}
		for _, name := range listRecordFiles(t, dir) {
			folded[strings.ToLower(name)] = true
			info, err := os.Stat(filepath.Join(dir, name))
			requireNoError(t, err)
			if runtime.GOOS != "windows" && info.Mode() != 0o600 {
				t.Errorf("%s has mode %v", name, info.Mode())
			}
		}
		if len(folded) != len(keys) {
			t.Errorf("%d keys have %d files on a disk that ignores case", len(keys), len(folded))
		}

		long := strings.Repeat("K", 300)
		if err := v.SetValue(t.Context(), long, token); !errors.Is(err, apperror.ConfigInvalid) {
			t.Errorf("Set of a long key: %v", err)
		}
		assertValue(t, v, long, nil)
	})
}

func TestAbsentKeyCausesNoKeyringCallOrWrite(t *testing.T) {
	t.Parallel()
	f, dir := newFakeKeyring(0), filepath.Join(t.TempDir(), "state")
	f.beforeCall = func() error { t.Error("the keyring was called"); return nil }
	v := f.newVault(dir, Keyring)
	assertValue(t, v, key, nil)
	requireNoError(t, v.DeleteValue(t.Context(), key))
	if _, err := os.Stat(dir); err == nil {
		t.Error("the state directory was created")
	}
}

func TestLockedKeyringReportsUnavailable(t *testing.T) {
	t.Parallel()
	f, dir := newFakeKeyring(0), t.TempDir()
	v := f.newVault(dir, Keyring)
	requireNoError(t, v.SetValue(t.Context(), key, token))

	f.beforeCall = failAsLocked
	_, err := f.newVault(dir, File).GetValue(t.Context(), key)
	for _, err := range []error{
		err, v.CheckWritable(t.Context()), v.SetValue(t.Context(), "other", token), v.DeleteValue(t.Context(), key),
		f.newVault(dir, File).UpdateValue(t.Context(), key, newToken),
	} {
		assertUnavailable(t, err, "--store file")
	}
	if files := listRecordFiles(t, dir); len(files) != 1 {
		t.Errorf("expected only the first marker, actual %q", files)
	}
	f.beforeCall = nil
	assertValue(t, v, key, token)
}

func TestUpdateKeepsStoreAndSetChangesStore(t *testing.T) {
	t.Parallel()
	runForEachStore(t, func(t *testing.T, f *fakeKeyring, v *Vault, dir string) {
		other := f.newVault(dir, map[StoreKind]StoreKind{Keyring: File, File: Keyring}[v.GetStoreKind()])
		assertStoredIn := func(holder *Vault, value []byte) {
			t.Helper()
			assertValue(t, v, key, value)
			kind, _ := v.FindStore(key)
			if kind != holder.GetStoreKind() || len(listRecordFiles(t, dir)) != 1 ||
				(len(f.entries) > 0) != (kind == Keyring) {
				t.Fatalf("in %s, with %d entries and the files %q", kind, len(f.entries), listRecordFiles(t, dir))
			}
		}
		requireNoError(t, v.UpdateValue(t.Context(), key, token))
		requireNoError(t, other.UpdateValue(t.Context(), key, bigToken))
		assertStoredIn(v, bigToken)
		requireNoError(t, other.SetValue(t.Context(), key, newToken))
		assertStoredIn(other, newToken)
	})
}

func TestCopyInLockedKeyringIsNeverReadAgain(t *testing.T) {
	t.Parallel()
	f, dir := newFakeKeyring(0), t.TempDir()
	v := f.newVault(dir, File)
	requireNoError(t, f.newVault(dir, Keyring).SetValue(t.Context(), key, token))
	f.beforeCall = failAsLocked
	requireNoError(t, v.SetValue(t.Context(), key, newToken))
	requireNoError(t, v.DeleteValue(t.Context(), key))

	f.beforeCall = nil
	assertValue(t, v, key, nil)
	if keys, err := v.ListKeys(""); err != nil || len(keys) > 0 {
		t.Errorf("Keys = %q, %v", keys, err)
	}
	requireNoError(t, v.DeleteValue(t.Context(), key))
	if len(f.entries) > 0 {
		t.Error("the old copy was not erased when it could be")
	}
}

func TestStateDirectoriesAreIsolated(t *testing.T) {
	t.Parallel()
	f := newFakeKeyring(0)
	work, personal := f.newVault(t.TempDir(), Keyring), f.newVault(t.TempDir(), Keyring)
	requireNoError(t, work.SetValue(t.Context(), key, token))
	requireNoError(t, personal.SetValue(t.Context(), key, newToken))
	assertValue(t, work, key, token)
}

func TestNewerRecordIsRejectedAndCorruptRecordReplaced(t *testing.T) {
	t.Parallel()
	runForEachStore(t, func(t *testing.T, _ *fakeKeyring, v *Vault, dir string) {
		requireNoError(t, v.SetValue(t.Context(), key, token))
		path := filepath.Join(dir, listRecordFiles(t, dir)[0])
		const newer = `{"version":2,"value":{},"id":[]}`
		requireNoError(t, os.WriteFile(path, []byte(newer), 0o600))
		_, err := v.GetValue(t.Context(), key)
		for _, err := range []error{
			err, v.SetValue(t.Context(), key, token), v.UpdateValue(t.Context(), key, token),
			v.DeleteValue(t.Context(), key),
		} {
			assertUnavailable(t, err, "upgrade")
		}
		if data, _ := os.ReadFile(path); string(data) != newer {
			t.Errorf("the newer record became %q", data)
		}

		requireNoError(t, os.WriteFile(path, []byte(`{"vers`), 0o600))
		_, err = v.GetValue(t.Context(), key)
		assertUnavailable(t, err, "corrupt")
		requireNoError(t, v.SetValue(t.Context(), key, newToken))
		assertValue(t, v, key, newToken)
	})
}

func TestExternallyModifiedEntriesAreDetected(t *testing.T) {
	t.Parallel()
	f := newFakeKeyring(windowsLimit)
	v := f.newVault(t.TempDir(), Keyring)
	requireNoError(t, v.SetValue(t.Context(), key, bigToken))
	accounts := slices.Sorted(maps.Keys(f.entries)) // the head, then its parts

	f.entries[accounts[1]] = strings.Repeat("A", windowsLimit)
	_, err := v.GetValue(t.Context(), key)
	assertUnavailable(t, err, "a part of it")

	delete(f.entries, accounts[0])
	assertValue(t, v, key, nil)

	var keyMarker marker
	requireNoError(t, v.markers.readRecord(key, &keyMarker))
	keyMarker.Bus = "another"
	requireNoError(t, v.markers.writeRecord(key, keyMarker))
	_, err = v.GetValue(t.Context(), key)
	assertUnavailable(t, err, "another desktop session")
}

func TestDeleteRemovesTempFileOfKilledWriter(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	v := newFakeKeyring(0).newVault(dir, File)
	requireNoError(t, v.CheckWritable(t.Context()))
	requireNoError(t,
		os.WriteFile(filepath.Join(dir, "credentials", "."+encodeFileName(key)+".json.draft-123"), token, 0o600))
	requireNoError(t, v.DeleteValue(t.Context(), key))
	if remainingFiles := listRecordFiles(t, dir); len(remainingFiles) > 0 {
		t.Errorf("left %q", remainingFiles)
	}
}

func TestBlockedKeyringCallTimesOut(t *testing.T) {
	t.Parallel()
	f, dir := newFakeKeyring(0), t.TempDir()
	requireNoError(t, f.newVault(dir, Keyring).SetValue(t.Context(), key, token))
	var blockedCount atomic.Int32
	unblock := make(chan struct{})
	defer close(unblock)
	f.beforeCall = func() error { blockedCount.Add(1); <-unblock; return nil }

	v := f.newVault(dir, Keyring)
	v.keyring.timeout = 10 * time.Millisecond
	for range 5 * maxConcurrentCalls {
		_, err := v.GetValue(t.Context(), key)
		assertUnavailable(t, err, "timed out")
	}
	if n := blockedCount.Load(); n > maxConcurrentCalls {
		t.Errorf("%d calls are blocked, expected at most %d", n, maxConcurrentCalls)
	}

	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	if _, err := f.newVault(dir, Keyring).GetValue(ctx, key); !errors.Is(err, apperror.Cancelled) {
		t.Errorf("cancelled Get: %v", err)
	}
}

func TestKeyringPanicIsRecovered(t *testing.T) {
	t.Parallel()
	f := newFakeKeyring(0)
	f.beforeCall = func() error { panic("the bus closed") }
	assertUnavailable(t, f.newVault(t.TempDir(), Keyring).CheckWritable(t.Context()), "--store file")
}

func TestReadsAreAtomicDuringWrites(t *testing.T) {
	t.Parallel()
	f, dir := newFakeKeyring(256), t.TempDir()
	value := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 1000) }
	requireNoError(t, f.newVault(dir, Keyring).SetValue(t.Context(), key, value(0)))

	var readers sync.WaitGroup
	var done atomic.Bool
	defer readers.Wait()
	defer done.Store(true)
	for range 2 {
		readers.Go(func() {
			for v := f.newVault(dir, Keyring); !done.Load(); {
				actual, err := v.GetValue(t.Context(), key)
				if err != nil || len(actual) == 0 || !bytes.Equal(actual, value(int(actual[0]))) {
					t.Errorf("read %d bytes that match no written value, error %v", len(actual), err)
					return
				}
			}
		})
	}
	for i := range 60 {
		requireNoError(t, f.newVault(dir, []StoreKind{
			Keyring, Keyring, Keyring, Keyring, File,
		}[i%5]).SetValue(t.Context(), key, value(i)))
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"version":1,"value":"eA=="}`, `{"version":1,"parts":2,"bank":1}`, `{"version":2}`, `null`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second entryHeader
		if decodeRecord(data, &first) != nil {
			return
		}
		err := decodeRecord([]byte(first.encodeJSON()), &second)
		if err != nil || first.encodeJSON() != second.encodeJSON() {
			t.Errorf("%s round-trips to %s, %v", first.encodeJSON(), second.encodeJSON(), err)
		}
	})
}
