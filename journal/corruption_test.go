package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"mcp-connect/internal/apperror"
)

// A fixture is a valid file with branch, leaf, overflow, inline and free pages.
type fixture struct {
	file    []byte // up to the last page in use
	records []Record
}

func newFixture(t testing.TB) fixture {
	j := newTestJournal(t, Options{})
	commitTestRun(t, j, Run{Status: Parked, Alias: "session", Subject: string(bytes.Repeat([]byte("x"), 5000))})
	writeAuditRecords(t, j, 100)
	assertNoError(t, j.SignalTopic(t.Context(), "login")) // so that losing the last commit loses no record
	size, err := j.runRead(t.Context(), func(s *store) (int64, error) { return s.meta.Tx().Size(), nil })
	assertNoError(t, err)
	file, err := os.ReadFile(j.path)
	assertNoError(t, err)
	return fixture{file[:size], collectRecords(t, j, Filter{})}
}

// checkRecovery checks that every operation succeeds on file, and that file is either quarantined
// once or yields only records of the fixture.
func (s fixture) checkRecovery(t *testing.T, dir string, file []byte) (quarantined bool) {
	t.Helper()
	j := New(dir, Options{OnCorruption: func(path string) {
		assertEqual(t, quarantined, false)
		quarantined = true
		assertNoError(t, os.Remove(path))
	}})
	assertNoError(t, os.WriteFile(j.path, file, 0o600))

	found := collectRecords(t, j, Filter{})
	for _, r := range found {
		assertEqual(t, r, s.records[r.Seq-1])
	}
	if _, err := j.GetRun(t.Context(), "session"); !errors.Is(err, ErrRunNotFound) {
		assertNoError(t, err)
	}
	_, err := j.ListUnfinishedRuns(t.Context())
	assertNoError(t, err)
	run := commitTestRun(t, j, Run{Status: Active})
	runs, err := j.ListRuns(t.Context(), 10)
	assertNoError(t, err)
	if !quarantined {
		assertEqual(t, runs[0], run)
	}
	return quarantined
}

func TestTruncatedFileIsQuarantined(t *testing.T) {
	t.Parallel()
	s, dir := newFixture(t), t.TempDir()
	assertEqual(t, s.checkRecovery(t, dir, s.file), false)
	assertEqual(t, s.checkRecovery(t, dir, nil), false)
	for size := 2048; size <= len(s.file); size += 2048 {
		for _, length := range []int{size - 2047, size - 1, size % len(s.file)} {
			if length > 0 && !s.checkRecovery(t, dir, s.file[:length]) {
				t.Fatalf("truncation to %d of %d bytes was not detected", length, len(s.file))
			}
		}
	}
}

func TestCorruptPageIsDetected(t *testing.T) {
	t.Parallel()
	s, dir, size := newFixture(t), t.TempDir(), os.Getpagesize()
	random := rand.NewChaCha8([32]byte{})
	for name, corruptPage := range map[string]func(page []byte){
		"zeroes":         func(p []byte) { clear(p) },
		"random bytes":   func(p []byte) { _, _ = random.Read(p) },
		"random body":    func(p []byte) { _, _ = random.Read(p[headerSize:]) },
		"type":           func(p []byte) { p[8] ^= branchPage | leafPage },
		"count":          func(p []byte) { p[10], p[11] = 0xff, 0xff },
		"overflow":       func(p []byte) { p[15] = 0xff },
		"element size":   func(p []byte) { p[headerSize+15] = 0x7f },
		"first key":      func(p []byte) { p[(headerSize+readUint16(p[10:])*elementSize)%uint64(size)] = 0xff },
		"self reference": func(p []byte) { copy(p[headerSize+8:], p[:8]) },
	} {
		var detectedCount int
		for offset := 0; offset < len(s.file); offset += size {
			file := bytes.Clone(s.file)
			corruptPage(file[offset : offset+size])
			if s.checkRecovery(t, dir, file) {
				detectedCount++
			} else if n := len(collectRecords(t, New(dir, Options{}), Filter{})); n != len(s.records)+1 {
				t.Errorf("%s in page %d silently left %d records", name, offset/size, n)
			}
		}
		if detectedCount == 0 {
			t.Errorf("%s was never detected", name)
		}
	}
}

func FuzzCorruption(f *testing.F) {
	s := newFixture(f)
	f.Add(uint32(bytes.Index(s.file, []byte("tool_call"))), []byte("T"))
	f.Add(uint32(2*os.Getpagesize()+10), []byte{0xff, 0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0xff})
	f.Fuzz(func(t *testing.T, offset uint32, replacement []byte) {
		file := bytes.Clone(s.file)
		copy(file[int(offset)%len(file):], replacement)
		j := New(t.TempDir(), Options{})
		assertNoError(t, os.WriteFile(j.path, file, 0o600))
		if _, err := j.ListRuns(t.Context(), 1); err != nil && bytes.Contains([]byte(err.Error()), []byte("newer")) {
			t.Skip("the replacement bytes encode a newer format version")
		}
		s.checkRecovery(t, filepath.Dir(j.path), file)
	})
}

// editWithBolt modifies the journal file directly and returns its content.
func editWithBolt(t *testing.T, j *Journal, opts *bolt.Options, change func(*bolt.Tx) error) []byte {
	db, err := bolt.Open(j.path, 0o600, opts)
	assertNoError(t, err)
	assertNoError(t, errors.Join(db.Update(change), db.Close()))
	file, err := os.ReadFile(j.path)
	assertNoError(t, err)
	return file
}

func TestCorruptContentIsQuarantinedUnmodified(t *testing.T) {
	t.Parallel()
	key := encodeSeq(1)
	for name, change := range map[string]func(*bolt.Tx) error{
		"checksum": func(tx *bolt.Tx) error { return tx.Bucket([]byte("records")).Put(key, []byte(`{}....`)) },
		"counter": func(tx *bolt.Tx) error {
			return tx.Bucket([]byte("meta")).Put([]byte(lastKey), []byte("9999999"))
		},
		"format":    func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte(formatKey), []byte("?")) },
		"no bucket": func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("runs")) },
	} {
		t.Run(name, func(t *testing.T) {
			var quarantinePath string
			j := New(t.TempDir(), Options{OnCorruption: func(path string) { quarantinePath = path }})
			writeAuditRecords(t, j, 1)
			corrupted := editWithBolt(t, j, nil, change)
			commitTestRun(t, j, Run{})
			kept, err := os.ReadFile(quarantinePath)
			assertNoError(t, err)
			assertEqual(t, bytes.Equal(kept, corrupted), true)
			assertEqual(t, len(collectRecords(t, j, Filter{})), 1)
		})
	}
}

func TestFileWithNoCommitIsEmpty(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	assertNoError(t, os.MkdirAll(filepath.Dir(j.path), 0o700))
	db, err := bolt.Open(j.path, 0o600, nil)
	assertNoError(t, err)
	assertNoError(t, db.Close())
	assertEqual(t, len(collectRecords(t, j, Filter{})), 0)
	commitTestRun(t, j, Run{})
}

func TestPanicInOpenReleasesFileLock(t *testing.T) {
	t.Parallel()
	s, path := newFixture(t), filepath.Join(t.TempDir(), "journal.db")
	for meta := range 2 {
		freelist := binary.NativeEndian.Uint64(s.file[meta*os.Getpagesize()+metaFreelistOffset:])
		s.file[int(freelist)*os.Getpagesize()+8] = 0
	}
	assertNoError(t, os.WriteFile(path, s.file, 0o600))
	if runtime.GOOS == "windows" {
		t.Skip("the leaked mapping would keep the file from being removed")
	}
	for range 2 {
		err := runTransaction(path, time.Now(), true, func(*os.File, *bolt.Tx) error { return nil })
		assertErrorIs(t, err, errCorrupt)
	}
}

func TestNewerFormatIsRejectedUnmodified(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{})
	commitTestRun(t, j, Run{})
	// bbolt would add the missing freelist if it opened this file for writing.
	before := editWithBolt(t, j, &bolt.Options{NoFreelistSync: true}, func(tx *bolt.Tx) error {
		return errors.Join(tx.DeleteBucket([]byte("runs")),
			tx.Bucket([]byte("meta")).Put([]byte(formatKey), []byte(strconv.Itoa(FormatVersion+1))))
	})
	_, err := j.ListUnfinishedRuns(t.Context())
	assertErrorIs(t, err, apperror.StateUnavailable)
	assertErrorIs(t, j.Commit(t.Context(), &Run{}, "", "go", ""), apperror.StateUnavailable)
	after, err := os.ReadFile(j.path)
	assertNoError(t, err)
	assertEqual(t, bytes.Equal(after, before), true)
}

func TestPermissionErrorIsNotCorruption(t *testing.T) {
	t.Parallel()
	if os.Geteuid() <= 0 {
		t.Skip("permission bits are not enforced for this user")
	}
	j := newTestJournal(t, Options{})
	commitTestRun(t, j, Run{})
	for _, mode := range []os.FileMode{0o400, 0} {
		assertNoError(t, os.Chmod(j.path, mode))
		assertErrorIs(t, j.Commit(t.Context(), &Run{}, "", "go", ""), apperror.StateUnavailable)
	}
}

func TestFileOpenInAnotherProgramIsBusy(t *testing.T) {
	t.Parallel()
	j := newTestJournal(t, Options{LockTimeout: 20 * time.Millisecond})
	commitTestRun(t, j, Run{})
	db, err := bolt.Open(j.path, 0o600, nil)
	assertNoError(t, err)
	assertErrorIs(t, j.Commit(t.Context(), &Run{}, "", "go", ""), apperror.Busy)
	assertNoError(t, db.Close())
}
