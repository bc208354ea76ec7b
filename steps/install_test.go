package steps_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-connect/flows"
	"mcp-connect/internal/agents"
	"mcp-connect/internal/agents/command"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// conflictingReceipts simulates an agent that rewrites its config between the backup and the
// write, when the receipt is stored.
type conflictingReceipts struct {
	steps.Table[steps.Receipt]
	remainingRewrites int
}

func (r *conflictingReceipts) SetValue(ctx context.Context, path string, receipt steps.Receipt) error {
	r.remainingRewrites--
	if r.remainingRewrites >= 0 {
		if err := os.WriteFile(path, fmt.Appendf(nil, `{"agentSetting": %d}`, r.remainingRewrites), 0o600); err != nil {
			return err
		}
	}
	return r.Table.SetValue(ctx, path, receipt)
}

// newInstallJob returns a job that writes an entry to each of paths, with its state in directory.
func newInstallJob(directory string, paths ...string) (*steps.Install, *journal.Journal) {
	j := journal.New(directory, journal.Options{})
	receipts := j.OpenTable[steps.Receipt]("receipt")
	job := &steps.Install{
		Storage:           steps.EntryStorage{BackupDirectory: directory, Receipts: receipts},
		ProgramReferences: j.OpenTable[[]string]("references"),
		ProbeCommand:      func(context.Context, command.Command) error { return nil },
		LockPath:          func(ctx context.Context, path string) (func(), error) { return j.Lock(ctx, path, "test") },
	}
	for _, path := range paths {
		var entry steps.InstallEntry
		entry.EntryRequest = steps.EntryRequest{
			Agent: "cursor", Path: path, Name: "demo", Matcher: agents.EntryMatcher{Programs: []string{"bridge"}},
			Command: command.Command{Program: "bridge", Args: []string{"mcp"}},
		}
		job.Data.Entries = append(job.Data.Entries, entry)
	}
	return job, j
}

func TestInstallPreservesConcurrentWrites(t *testing.T) {
	t.Parallel()
	for rewriteCount, expectsBusy := range map[int]bool{2: false, 6: true} {
		directory := t.TempDir()
		path := filepath.Join(directory, "mcp.json")
		job, j := newInstallJob(directory, path)
		job.Storage.Receipts = &conflictingReceipts{job.Storage.Receipts, rewriteCount}
		_, err := flows.Install.Run(t.Context(), j, flows.Subject{Name: "demo"}, job)
		text, _ := os.ReadFile(path)
		hasSetting := strings.Contains(string(text), `"agentSetting": 0`)
		hasEntry := strings.Contains(string(text), "demo")
		if errors.Is(err, apperror.Busy) != expectsBusy || !hasSetting || hasEntry == expectsBusy {
			t.Errorf("after %d rewrites the error is %v, and the file is %s", rewriteCount, err, text)
		}
	}
}

func TestInstallContinuesAfterAFailedWrite(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	job, j := newInstallJob(directory, filepath.Join(directory, "busy.json"), filepath.Join(directory, "idle.json"))
	job.Storage.Receipts = &conflictingReceipts{job.Storage.Receipts, 6}
	_, err := flows.Install.Run(t.Context(), j, flows.Subject{Name: "demo"}, job)
	harness.AssertNoError(t, err)
	if entries := job.Data.Entries; entries[0].ErrorCode != apperror.Busy || entries[1].Action != agents.Added {
		t.Errorf("entries are %+v, expected the first refused and the second added", entries)
	}
}

func TestRollbackKeepsAProgramCopyThatAnotherInstallUses(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	program := steps.ProgramCopy{
		Path: filepath.Join(directory, "bin", "copy"), SourcePath: filepath.Join(directory, "source"),
	}
	harness.AssertNoError(t, os.WriteFile(program.SourcePath, []byte("program"), 0o600))
	var jobs []*steps.Install
	for _, referenceID := range []string{"first", "second"} {
		job, _ := newInstallJob(directory)
		job.Data.Program = program
		job.Data.Program.ReferenceID = referenceID
		_, err := job.VerifyLaunch(t.Context())
		harness.AssertNoError(t, err)
		jobs = append(jobs, job)
	}
	for index, job := range jobs {
		harness.AssertNoError(t, job.ReleaseProgram(t.Context()))
		if _, err := os.Stat(program.Path); (err == nil) != (index == 0) {
			t.Errorf("after %d of 2 rollbacks, the copy's stat error is %v", index+1, err)
		}
	}
}
