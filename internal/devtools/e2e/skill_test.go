package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
	"mcp-connect/journal"
)

const skillDownloadPath = "/downloads/docs"

// A skillFixture has a site that publishes the skill "docs".
type skillFixture struct {
	*harness.Home
	t    *testing.T
	site *mockserver.SkillSite
	root string // Dir, with symbolic links resolved
}

func newSkillFixture(t *testing.T) *skillFixture {
	t.Parallel()
	fixture := &skillFixture{Home: harness.New(t), t: t, site: mockserver.StartSkillSite()}
	t.Cleanup(fixture.site.Close)
	var err error
	fixture.root, err = filepath.EvalSymlinks(fixture.Dir)
	harness.AssertNoError(t, err)
	fixture.publishSkill("v1")
	return fixture
}

func (f *skillFixture) publishSkill(body string) {
	f.site.PublishSkill("docs", "archive",
		mockserver.BuildTarGz(mockserver.NewSkillManifest("docs", body), mockserver.SkillFile{Path: body + ".md"}))
}

// inDirectory returns a copy of the fixture whose working directory is dir.
func (f *skillFixture) inDirectory(dir string) *skillFixture {
	moved := *f
	moved.Home = f.WithEnv()
	moved.Dir = f.getPath(dir)
	harness.AssertNoError(f.t, os.MkdirAll(moved.Dir, 0o700))
	return &moved
}

func (f *skillFixture) getPath(name string) string { return filepath.Join(f.root, name) }

func (f *skillFixture) writeFile(name, content string) {
	harness.AssertNoError(f.t, os.MkdirAll(filepath.Dir(f.getPath(name)), 0o700))
	harness.AssertNoError(f.t, os.WriteFile(f.getPath(name), []byte(content), 0o600))
}

func (f *skillFixture) runSkillCommand(args ...string) harness.Result {
	return f.RunCommand(slices.Concat([]string{"mcp-connect", "skill"}, args, []string{"--json"})...)
}

func (f *skillFixture) installSkill(flags ...string) harness.Result {
	return f.runSkillCommand(append([]string{"install", "--source", f.site.URL, "--name", "docs"}, flags...)...)
}

// installAndGetPath installs for Codex, and returns the install path.
func (f *skillFixture) installAndGetPath() string {
	defer f.site.DrainRequests()
	return f.installSkill("--agent", "codex").AssertSuccess().ParseStdout().GetString("installPath")
}

func (f *skillFixture) refreshSkill(flags ...string) harness.JSON {
	return f.runSkillCommand(append([]string{"refresh"}, flags...)...).AssertSuccess().ParseStdout()
}

// setLastAttemptAge sets the time of every last refresh attempt to age before now.
func (f *skillFixture) setLastAttemptAge(age time.Duration) {
	attempts := journal.New(f.GetStatePath(), journal.Options{}).OpenTable[time.Time]("skill-attempt")
	all, err := attempts.ListRows(f.t.Context(), "")
	harness.AssertNoError(f.t, err)
	for _, attempt := range all {
		harness.AssertNoError(f.t, attempts.SetValue(f.t.Context(), attempt.Key, time.Now().Add(-age)))
	}
}

func (f *skillFixture) assertRequestPaths(paths ...string) {
	f.t.Helper()
	assertSequence(f.t, "requests", f.site.DrainRequests(), paths...)
}

func (f *skillFixture) assertDirectoryEntries(dir string, expected ...string) {
	f.t.Helper()
	names, err := fs.Glob(os.DirFS(dir), "*")
	harness.AssertNoError(f.t, err)
	assertSequence(f.t, dir, names, expected...)
}

func TestSkillInstallsFromEveryFormat(t *testing.T) {
	manifest := mockserver.NewSkillManifest("docs", "")
	script := mockserver.SkillFile{Path: "./bin/run", Content: "#!/bin/sh", Mode: 0o777}
	for format, publish := range map[string]func(*mockserver.SkillSite){
		"tar": func(s *mockserver.SkillSite) {
			s.PublishSkill("docs", "archive", mockserver.BuildTarGz(manifest, script))
		},
		"zip": func(s *mockserver.SkillSite) {
			s.PublishSkill("docs", "archive", mockserver.BuildZip(manifest, script))
		},
		"single": func(s *mockserver.SkillSite) { s.PublishSkill("docs", "skill-md", []byte(manifest.Content)) },
		"legacy": func(s *mockserver.SkillSite) {
			s.SetHandler(mockserver.SkillIndexPath, http.NotFound)
			s.PublishLegacySkill("docs", manifest)
		},
	} {
		t.Run(format, func(t *testing.T) {
			fixture := newSkillFixture(t).inDirectory("project")
			publish(fixture.site)
			directory := fixture.getPath("project/.claude/skills/docs")
			assertFields(t, fixture.installSkill("--agent", "claude-code").AssertSuccess().ParseStdout(),
				"status=installed", "scope=project", "root="+fixture.getPath("project"),
				"installPath="+directory, "targetDirectory="+filepath.Dir(directory), "installMethod=direct_website",
				"refreshTargetRecorded=true", "existingInstallation=false", "changed=true")
			assertContains(t, readFile(t, filepath.Join(directory, "SKILL.md")), manifest.Content)
			fixture.assertDirectoryEntries(fixture.getPath("project/.claude"), "skills")
			if (format == "tar" || format == "zip") && runtime.GOOS != "windows" {
				for name, expected := range map[string]fs.FileMode{"bin/run": 0o100, "SKILL.md": 0} {
					info, err := os.Stat(filepath.Join(directory, name))
					if err != nil || info.Mode()&0o122 != expected {
						t.Errorf("%s is %v (%v)", name, info, err)
					}
				}
			}
			assertFields(t, fixture.installSkill("--agent", "claude").AssertSuccess().ParseStdout(),
				"existingInstallation=true", "changed=false", "backupPath=")
			assertFields(t, fixture.refreshSkill("--force"), "status=checked", "updated=false")
		})
	}
}

func TestSkillDryRunsAndInvalidArgumentsWriteNothing(t *testing.T) {
	fixture := newSkillFixture(t)
	assertFields(t,
		fixture.installSkill("--target-dir", "x", "--scope", "user", "--dry-run").AssertSuccess().ParseStdout(),
		"status=dry_run", "installPath="+fixture.getPath("x/docs"), "refreshTargetRecorded=false")
	assertFields(t, fixture.refreshSkill("--force"), "status=skipped", "reason=target_not_registered")
	for _, flags := range [][]string{
		nil, {"--agent", "codex", "--target-dir", "x"}, {"--agent", "nobody"}, {"--agent", "claude-desktop"},
		{"--target-dir", "x", "--name", "../x"},
	} {
		assertErrorReport(t, fixture.installSkill(flags...).AssertExitCode(2).ParseStderr(), "CONFIG_INVALID")
	}
	assertErrorReport(t, fixture.runSkillCommand("install", "--source", fixture.site.URL, "--agent", "codex").
		AssertExitCode(2).ParseStderr(), "CONFIG_INVALID")
	fixture.assertRequestPaths()
	fixture.assertDirectoryEntries(fixture.Dir, "tmp")
}

func TestSkillOfThePresetIsTheDefaultName(t *testing.T) {
	fixture := newSkillFixture(t)
	fixture.site.PublishSkill("shiliu-ai-mcp", "archive",
		mockserver.BuildTarGz(mockserver.NewSkillManifest("shiliu-ai-mcp", "")))
	result := fixture.RunCommand("shiliu", "skill", "install", "--source", fixture.site.URL, "--agent", "codex",
		"--scope", "user").AssertSuccess()
	assertContains(t, result.Stdout, fixture.getPath(".agents/skills/shiliu-ai-mcp"))
}

func TestSkillRefreshCooldown(t *testing.T) {
	fixture := newSkillFixture(t)
	directory := fixture.installAndGetPath()
	before := readFile(t, fixture.GetStatePath("journal.db"))
	skipped := fixture.refreshSkill()
	assertFields(t, skipped, "status=skipped", "reason=within_interval", "target.installPath="+directory)
	next, _ := time.Parse(time.RFC3339, skipped.GetString("nextCheckAt"))
	if time.Until(next).Round(time.Hour) != 24*time.Hour {
		t.Errorf("the next check is at %v", next)
	}
	assertFields(t, fixture.refreshSkill("--force", "--dry-run"), "status=dry_run")
	fixture.assertRequestPaths()
	if readFile(t, fixture.GetStatePath("journal.db")) != before {
		t.Error("the journal was written")
	}

	for _, age := range []time.Duration{25 * time.Hour, -1000 * time.Hour} {
		fixture.setLastAttemptAge(age)
		assertFields(t, fixture.refreshSkill(), "status=checked", "updated=false")
		assertFields(t, fixture.refreshSkill(), "reason=within_interval")
		fixture.assertRequestPaths(mockserver.SkillIndexPath)
	}
	fixture.publishSkill("v2")
	assertFields(t, fixture.refreshSkill("--force"), "status=checked", "updated=true", "backupPath=")
	fixture.assertDirectoryEntries(directory, "SKILL.md", "v2.md")
}

func TestSkillRefreshThatFailsExitsZeroAndCounts(t *testing.T) {
	fixture := newSkillFixture(t)
	directory := fixture.installAndGetPath()
	fixture.publishSkill("v2")
	fixture.site.SetContent(skillDownloadPath,
		mockserver.BuildTarGz(mockserver.NewSkillManifest("docs", "not what the index says")))
	fixture.setLastAttemptAge(25 * time.Hour)
	assertFields(t, fixture.refreshSkill(), "status=failed", "code=SKILL_REJECTED")
	assertFields(t, fixture.refreshSkill(), "reason=within_interval")
	assertErrorReport(t, fixture.installSkill("--agent", "codex").AssertExitCode(1).ParseStderr(), "SKILL_REJECTED")
	fixture.assertDirectoryEntries(directory, "SKILL.md", "v1.md")

	fixture.writeFile(".mcp-connect/config.json", "{")
	assertFields(t, fixture.refreshSkill(), "status=failed", "code=CONFIG_INVALID")
}

func TestSixteenSkillRefreshesMakeOneRequest(t *testing.T) {
	fixture := newSkillFixture(t)
	fixture.installSkill("--agent", "claude").AssertSuccess()
	fixture.installAndGetPath()
	fixture.setLastAttemptAge(25 * time.Hour)
	var processes []*harness.Process
	for range 16 {
		processes = append(processes, fixture.StartProcess("mcp-connect", "skill", "refresh", "--json"))
	}
	for _, process := range processes {
		if result := process.Wait().AssertSuccess(); result.ParseStdout().GetString("status") == "failed" {
			t.Error(result)
		}
	}
	fixture.assertRequestPaths(mockserver.SkillIndexPath)
}

func TestSkillEditsAreBackedUp(t *testing.T) {
	fixture := newSkillFixture(t)
	fixture.writeFile(".agents/skills/docs/mine.md", "before any install")
	assertBackup := func(result harness.JSON, name, content string) {
		t.Helper()
		kept := filepath.Join(result.GetString("backupPath"), name)
		assertContains(t, kept, fixture.GetStatePath("backups"))
		assertContains(t, readFile(t, kept), content)
		assertOwnerOnly(t, kept)
	}
	assertBackup(fixture.installSkill("--agent", "codex").AssertSuccess().ParseStdout(), "mine.md",
		"before any install")

	fixture.writeFile(".agents/skills/docs/SKILL.md", "my edit")
	assertFields(t, fixture.refreshSkill("--force"), "updated=false")
	assertFields(t, fixture.runSkillCommand("list").AssertSuccess().ParseStdout(), "installations.0.edited=true")
	fixture.publishSkill("v2")
	assertBackup(fixture.refreshSkill("--force"), "SKILL.md", "my edit")

	fixture.writeFile(".agents/skills/docs/v2.md", "another")
	assertBackup(fixture.installSkill("--agent", "codex").AssertSuccess().ParseStdout(), "v2.md", "another")

	first := fixture.site
	fixture.site = mockserver.StartSkillSite()
	defer fixture.site.Close()
	fixture.publishSkill("other-source")
	replaced := fixture.installSkill("--agent", "codex").AssertSuccess().ParseStdout()
	assertFields(t, replaced, "replacedSource="+first.URL+mockserver.SkillIndexPath)
	assertBackup(replaced, "SKILL.md", "v2")
}

func TestSkillIsKeptIfItsBackupFails(t *testing.T) {
	fixture := newSkillFixture(t)
	directory := fixture.installAndGetPath()
	fixture.writeFile(".agents/skills/docs/mine.md", "")
	fixture.writeFile(".mcp-connect/backups", "a file instead of the backup directory")
	fixture.publishSkill("v2")
	assertFields(t, fixture.refreshSkill("--force"), "status=failed", "code=STATE_UNAVAILABLE")
	fixture.assertDirectoryEntries(directory, "SKILL.md", "mine.md", "v1.md")
	fixture.assertDirectoryEntries(fixture.getPath(".agents"), "skills")
}

func TestSkillRefreshTouchesOnlyItsRegisteredTargets(t *testing.T) {
	fixture := newSkillFixture(t)
	one, two := fixture.inDirectory("one"), fixture.inDirectory("two")
	first := one.installAndGetPath()
	second := two.installAndGetPath()
	fixture.writeFile("one/.claude/skills/docs/SKILL.md", "unregistered")
	fixture.publishSkill("v2")
	assertFields(t, fixture.inDirectory("three").refreshSkill("--force"), "reason=target_not_registered")

	result := one.refreshSkill("--force")
	assertFields(t, result, "updated=true",
		"unmanagedInstallations.0.installPath="+fixture.getPath("one/.claude/skills/docs"))
	assertFields(t, fixture.inDirectory("one/src").refreshSkill(), "reason=within_interval",
		"target.installPath="+first)
	fixture.assertDirectoryEntries(fixture.getPath("one/.claude/skills/docs"), "SKILL.md")
	fixture.assertDirectoryEntries(second, "SKILL.md", "v1.md")

	one.RunCommand(fixture.SplitCommandLine(result.GetString("installCommands.0"))...).AssertSuccess()
	assertSequence(t, "registered",
		one.runSkillCommand("list").AssertSuccess().ParseStdout().GetStrings("installations", "registered"), "true",
		"true", "true")

	harness.AssertNoError(t, os.RemoveAll(second))
	assertFields(t, two.refreshSkill("--force"), "status=skipped", "reason=target_missing")
	fixture.assertDirectoryEntries(filepath.Dir(second))
	assertContains(t, fixture.RunCommand("mcp-connect", "skill", "list").AssertSuccess().Stdout, "missing")
}

func TestSkillLinks(t *testing.T) {
	fixture := newSkillFixture(t)
	directory := fixture.installAndGetPath()
	harness.AssertNoError(t, os.MkdirAll(fixture.getPath(".claude/skills"), 0o700))
	if err := os.Symlink(directory, fixture.getPath(".claude/skills/docs")); err != nil {
		t.Skip(err)
	}
	assertErrorReport(t, fixture.installSkill("--agent", "claude").AssertExitCode(1).ParseStderr(), "SKILL_REJECTED")
	harness.AssertNoError(t, os.Symlink(filepath.Dir(directory), fixture.getPath("alias")))
	assertFields(t, fixture.installSkill("--target-dir", "alias").AssertSuccess().ParseStdout(),
		"installPath="+directory, "changed=false")
	assertSequence(t, "copies", fixture.runSkillCommand("list").
		AssertSuccess().ParseStdout().GetStrings("installations", "installPath"), directory)
}

func TestUnregisteredSkillIsKeptAndNotRefreshed(t *testing.T) {
	fixture := newSkillFixture(t)
	directory := fixture.installSkill("--target-dir", "skills").AssertSuccess().ParseStdout().GetString("installPath")
	fixture.runSkillCommand("forget", directory).AssertSuccess()
	fixture.runSkillCommand("forget", directory).AssertExitCode(2)
	assertFields(t, fixture.refreshSkill("--force"), "reason=target_not_registered")
	assertContains(t, readFile(t, filepath.Join(directory, "SKILL.md")), "name:")
}
