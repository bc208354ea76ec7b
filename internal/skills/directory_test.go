package skills

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mcp-connect/internal/agents"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

func stageVersion(t *testing.T, directory Directory, body string) string {
	t.Helper()
	b, err := verifyDownload(typeFile, []byte(mockserver.NewSkillManifest("docs", body).Content))
	harness.AssertNoError(t, err)
	fingerprint, err := directory.StageBundle(b)
	harness.AssertNoError(t, err)
	return fingerprint
}

func assertFingerprint(t *testing.T, directory Directory, expected string) {
	t.Helper()
	if actual, err := directory.ComputeFingerprint(); actual != expected {
		t.Errorf("%s has the fingerprint %s (%v), expected %s", directory, actual, err, expected)
	}
}

func installFixture(t *testing.T) (Directory, string) {
	directory := Directory(filepath.Join(t.TempDir(), "skills", "docs"))
	fingerprint := stageVersion(t, directory, "v1")
	harness.AssertNoError(t, directory.SwapVersions())
	harness.AssertNoError(t, directory.FinalizeSwap(nil))
	return directory, fingerprint
}

func TestFinalizeSwapRollsBackInterruptedSwap(t *testing.T) {
	t.Parallel()
	directory, first := installFixture(t)
	stageVersion(t, directory, "v2")
	if entries, _ := os.ReadDir(filepath.Dir(string(directory))); len(entries) != 1 {
		t.Errorf("skills directory entries = %v, expected 1", entries)
	}
	harness.AssertNoError(t, os.Rename(string(directory), directory.joinWorkPath("old")))
	harness.AssertNoError(t, directory.FinalizeSwap(nil))
	assertFingerprint(t, directory, first)
	if outerPath, innerPath := directory.getWorkDirectories(); pathExists(outerPath) || pathExists(innerPath) {
		t.Error("the work directory was not removed")
	}
}

func TestFinalizeSwapKeepsPreviousVersionUntilBackedUp(t *testing.T) {
	t.Parallel()
	directory, first := installFixture(t)
	second := stageVersion(t, directory, "v2")
	harness.AssertNoError(t, directory.SwapVersions())
	if directory.FinalizeSwap(func(Directory) error { return os.ErrPermission }) == nil {
		t.Error("the failure is not reported")
	}
	var backupPath string
	harness.AssertNoError(t, directory.FinalizeSwap(func(previous Directory) (err error) {
		backupPath, err = directory.CreateBackup(previous, t.TempDir())
		return err
	}))
	assertFingerprint(t, Directory(backupPath), first)
	assertFingerprint(t, directory, second)
}

func TestBackupIsReusedOnlyIfIntact(t *testing.T) {
	t.Parallel()
	directory, fingerprint := installFixture(t)
	backupRoot := t.TempDir()
	backUp := func() string {
		path, err := directory.CreateBackup(directory, backupRoot)
		harness.AssertNoError(t, err)
		assertFingerprint(t, Directory(path), fingerprint)
		return path
	}
	first := backUp()
	if second := backUp(); second != first {
		t.Errorf("the same content is in %s and %s", first, second)
	}
	harness.AssertNoError(t, os.Remove(filepath.Join(first, manifestName)))
	backUp()
}

func TestIsRefreshDue(t *testing.T) {
	t.Parallel()
	now := time.Now()
	for elapsed, expected := range map[time.Duration]bool{
		0: false, Cooldown - time.Second: false, Cooldown: true, -time.Hour: true,
	} {
		if IsRefreshDue(now.Add(-elapsed), now) != expected {
			t.Errorf("%v after an attempt, due is not %t", elapsed, expected)
		}
	}
}

func TestFindNearestOwners(t *testing.T) {
	t.Parallel()
	home := resolveSymlinks(t.TempDir())
	user := Owner{agents.UserScope, home}
	project := func(path string) Owner { return Owner{agents.ProjectScope, filepath.Join(home, path)} }
	var registered []Registration
	for _, target := range []Target{
		{Name: "a", Owner: user}, {Name: "a", Owner: project("p")}, {Name: "a", Owner: project("p/q")},
		{Name: "b", Owner: project("p")}, {Name: "c", Owner: Owner{agents.UserScope, filepath.Dir(home)}},
	} {
		registered = append(registered, Registration{Target: target})
	}
	for dir, expected := range map[string][]Owner{
		"p/q/r": {project("p/q"), project("p")}, "p": {project("p")}, "pq": {user},
	} {
		actual := FindNearestOwners(
			registered, agents.Environment{Home: home, Directory: filepath.Join(home, dir)},
		)
		if !slices.Equal(actual, expected) {
			t.Errorf("in %s: actual %v, expected %v", dir, actual, expected)
		}
	}
}
