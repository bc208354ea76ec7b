package runs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mcp-connect/internal/app/runs"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/platform/environ"
	"mcp-connect/journal"
)

// storedSkillData is the data of a skill run as 1.5.0 stores it. The verb is the skill's directory.
const storedSkillData = `{"request":"7WQ2LMX4","target":{"name":"docs","source":"https://example.com/index.json",` +
	`"scope":"user","installPath":%q},"digest":"sha256:1","fingerprint":"2"}`

func TestResumeRunsCompletesSkillRunOfRelease150(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	host, err := state.Open(state.Options{Home: home, Environment: environ.Environment{Directory: home}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	directory := filepath.Join(home, "skills", "docs")
	if err := os.MkdirAll(directory, 0o700); err != nil {
		t.Fatal(err)
	}
	run := journal.Run{
		Flow: "skill", Version: 1, Subject: directory, Lock: directory, State: "swapped", Status: journal.Active,
		EnteredStates: []string{"verified"}, Data: fmt.Appendf(nil, storedSkillData, directory),
	}
	if err := host.Journal.Commit(t.Context(), &run, "staged", "done", ""); err != nil {
		t.Fatal(err)
	}

	result, err := runs.ResumeRuns(t.Context(), host, "", runs.Options{})
	if err != nil || len(result.Runs) != 1 || result.Runs[0].Status != string(journal.Done) {
		t.Fatalf("result %+v and error %v, expected one completed run", result, err)
	}
	registration, _, err := host.OpenSkillTable().GetValue(t.Context(), directory)
	if err != nil || registration.Digest != "sha256:1" || registration.Name != "docs" {
		t.Errorf("registration %+v and error %v, expected the stored name and digest", registration, err)
	}
}
