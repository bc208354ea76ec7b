package statuslog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/platform/filelock"
)

const (
	childLogVariable = "DIAGNOSTICS_TEST_LOG"
	childLineCount   = 100
)

func TestMain(m *testing.M) {
	if path := os.Getenv(childLogVariable); path != "" {
		log := New(Options{Path: path})
		var wg sync.WaitGroup
		for range childLineCount {
			wg.Go(func() { log.ReportFatal(apperror.Internal, apperror.StageProcess, 4, nil) })
		}
		wg.Wait()
		return
	}
	m.Run()
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	harness.AssertNoError(t, err)
	return data
}

func parseRecords(t *testing.T, data []byte) []record {
	t.Helper()
	var records []record
	for line := range bytes.Lines(data) {
		var entry record
		harness.AssertNoError(t, json.Unmarshal(line, &entry))
		records = append(records, entry)
	}
	return records
}

func TestOnlyChangesAreReported(t *testing.T) {
	t.Parallel()
	var stderr bytes.Buffer
	path := filepath.Join(t.TempDir(), "logs", "log.jsonl")
	log := New(Options{Path: path, Stderr: &stderr})
	log.ReportState(Ready, apperror.StageCatalog)
	log.ReportEvent(AuditIncomplete, apperror.StageJournal)
	log.ReportState(Ready, apperror.StageCall)
	log.ReportState(apperror.AuthExpired, apperror.StageCall)
	log.ReportEvent(AuditIncomplete, apperror.StageJournal)
	log.ReportState(Ready, apperror.StageCatalog)

	var actual []apperror.Code
	for _, entry := range parseRecords(t, stderr.Bytes()) {
		actual = append(actual, entry.Code)
	}
	expected := []apperror.Code{Ready, AuditIncomplete, apperror.AuthExpired, Ready}
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
	if !bytes.Equal(readFile(t, path), stderr.Bytes()) || !log.IsAvailable() {
		t.Error("the log differs from stderr")
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the log has mode %v", info.Mode())
	}
}

func TestRecordHasExpectedFields(t *testing.T) {
	t.Parallel()
	var stderr bytes.Buffer
	New(Options{Component: "docs_mcp", Version: "1.2.3", Stderr: &stderr}).
		ReportFatal(apperror.RuntimeUnavailable, apperror.StageRuntimeLoad, 3, nil)
	stamp := parseRecords(t, stderr.Bytes())[0].Timestamp
	_, err := time.Parse(time.RFC3339, stamp)
	harness.AssertNoError(t, err)
	text := descriptions[apperror.RuntimeUnavailable]
	expected := fmt.Sprintf(`{"schema_version":1,"timestamp":%q,"component":"docs_mcp","pid":%d,`+
		`"code":"RUNTIME_UNAVAILABLE",`+
		`"stage":"runtime_load","fatal":true,"exit_code":3,"message":%q,"action":%q,"diagnostic_path":"",`+
		`"runtime":{"reason":"RUNTIME_LOAD_FAILED","package_version":"1.2.3","go_version":%q,"os":%q,"arch":%q}}`+"\n",
		stamp, os.Getpid(), text.message, text.action, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if stderr.String() != expected {
		t.Errorf("actual   %sexpected %s", &stderr, expected)
	}
}

func TestEveryCodeAndStageIsKnown(t *testing.T) {
	t.Parallel()
	source := string(readFile(t, "../../apperror/apperror.go")) + string(readFile(t, "statuslog.go"))
	constants := regexp.MustCompile(`(Code|Stage) += "(\w+)"`).FindAllStringSubmatch(source, -1)
	if len(constants) <= len(descriptions) {
		t.Fatalf("found only %d constants", len(constants))
	}
	for _, constant := range constants {
		text, stage := descriptions[apperror.Code(constant[2])], apperror.Stage(constant[2])
		if constant[1] == "Code" && (text.message == "" || text.action == "") ||
			constant[1] == "Stage" && sanitizeStage(stage) != stage {
			t.Errorf("descriptions.go has no entry for %s", constant[2])
		}
	}
}

func TestUnknownCodeAndStageAreRedacted(t *testing.T) {
	t.Parallel()
	var stderr bytes.Buffer
	New(Options{Stderr: &stderr}).ReportState("hunter2", "hunter2")
	if strings.Contains(stderr.String(), "hunter2") || parseRecords(t, stderr.Bytes())[0].Code != apperror.Internal {
		t.Errorf("actual %s", &stderr)
	}
}

func TestIsAvailableReportsFailedWrite(t *testing.T) {
	t.Parallel()
	var stderr bytes.Buffer
	path := filepath.Join(t.TempDir(), "log.jsonl")
	log := New(Options{Path: path, Stderr: &stderr})
	if !log.IsAvailable() || New(Options{}).IsAvailable() {
		t.Error("expected available with a path, and only then")
	}
	harness.AssertNoError(t, os.Remove(path))
	harness.AssertNoError(t, os.Mkdir(path, 0o700))
	before := log.IsAvailable()
	log.ReportState(LoginChecking, apperror.StageCredentials)
	if before || log.IsAvailable() || len(parseRecords(t, stderr.Bytes())) != 1 {
		t.Errorf("available %v, then %v, with stderr %q", before, log.IsAvailable(), &stderr)
	}
	harness.AssertNoError(t, os.Remove(path))
	log.ReportState(Ready, apperror.StageCatalog)
	if !log.IsAvailable() {
		t.Error("the log did not recover")
	}
}

func TestLockTimeoutPreventsOnlyRotation(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "log.jsonl")
	unlock, err := filelock.TryLock(path + ".lock")
	harness.AssertNoError(t, err)
	defer unlock()
	log := New(Options{Path: path})
	log.ReportState(LoginChecking, apperror.StageCredentials)
	if len(parseRecords(t, readFile(t, path))) != 1 {
		t.Error("the line was lost")
	}
	harness.AssertNoError(t, os.Truncate(path, maxFileSize))
	log.ReportState(Ready, apperror.StageCatalog)
	if log.IsAvailable() || len(readFile(t, path)) != maxFileSize {
		t.Error("the full log was changed without the lock")
	}
}

func TestConcurrentProcessesRotateOnceAndKeepAllLines(t *testing.T) {
	t.Parallel()
	const processes = 8
	path := filepath.Join(t.TempDir(), "log.jsonl")
	filler := []byte(`{"message":"` + strings.Repeat("x", maxFileSize-100_000) + "\"}\n")
	harness.AssertNoError(t, os.WriteFile(path, filler, 0o600))
	harness.AssertNoError(t, os.WriteFile(path+".1", []byte("the older backup"), 0o600))
	var wg sync.WaitGroup
	for range processes {
		wg.Go(func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0])
			cmd.Env = append(os.Environ(), childLogVariable+"="+path)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()

	backup, log := readFile(t, path+".1"), readFile(t, path)
	if !bytes.HasPrefix(backup, filler) || len(backup) < maxFileSize-1000 || len(backup) > maxFileSize {
		t.Fatalf("the backup has %d bytes, expected the full first log", len(backup))
	}
	if actual := len(parseRecords(t, append(backup[len(filler):], log...))); actual != processes*childLineCount {
		t.Errorf("actual %d lines, expected %d", actual, processes*childLineCount)
	}
}
