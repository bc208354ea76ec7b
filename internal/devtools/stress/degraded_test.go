//go:build stress && linux

package stress

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// A commandCase is a command that runs during a storage fault and, if it failed, again afterwards.
type commandCase struct {
	argv []string
	// mayFailOn lists the kinds of fault that may fail the command. It must succeed during the others.
	mayFailOn string
	// applyAction, if set, performs the action that the error message specifies.
	applyAction func(firstAttempt harness.Result)
	// verify is called last, with the result of the attempt during the fault.
	verify func(firstAttempt harness.Result)
}

const allFaults = "read-only stuck-lock full-disk"

var commandCases = map[string]func(f diskFixture) commandCase{
	"login": func(f diskFixture) commandCase {
		return commandCase{argv: buildArgv("login", "other", "--no-wait"),
			mayFailOn: allFaults, verify: func(harness.Result) {
				f.RunCommand(f.startApprovedLogin(f.service, "other")...).AssertSuccess()
			}}
	},
	"login poll": func(f diskFixture) commandCase {
		return commandCase{argv: f.startApprovedLogin(f.service, "other"),
			mayFailOn: allFaults, verify: func(harness.Result) {
				f.runJSON("status", "other").AssertSuccess()
				if grants := f.service.GetGrantStats(); grants.IssuedCount != 2 {
					f.t.Errorf("unexpected grant counts: %+v", grants)
				}
			}}
	},
	"refresh": func(f diskFixture) commandCase {
		f.service.ExpireAccessTokens()
		return commandCase{argv: buildArgv("status", "work"), mayFailOn: "read-only", verify: func(harness.Result) {
			if grants := f.service.GetGrantStats(); grants.RefreshCount != 1 {
				f.t.Errorf("unexpected grant counts: %+v", grants)
			}
		}}
	},
	"call": func(f diskFixture) commandCase {
		return commandCase{argv: buildArgv("call", "work", "add", "a=2", "b=3"),
			verify: func(firstAttempt harness.Result) {
				if !strings.Contains(f.runJSON("audit").AssertSuccess().Stdout, "tool_call") &&
					!strings.Contains(firstAttempt.Stderr, "AUDIT_INCOMPLETE") {
					f.t.Errorf("no audit record and no AUDIT_INCOMPLETE warning from %s", firstAttempt)
				}
			}}
	},
	"call --out": func(f diskFixture) commandCase {
		text := strings.Repeat("paid for ", 1000)
		f.writeFile("out/result.json", "old")
		argv := buildArgv("call", "work", "echo", "text="+text, "--out", "out/result.json", "--force")
		return commandCase{argv: argv, mayFailOn: "read-only full-disk", verify: func(firstAttempt harness.Result) {
			files := f.readFiles("out")
			if len(files) != 1 || !strings.Contains(files[filepath.Join(f.Dir, "out/result.json")], text) {
				f.t.Errorf("unexpected files in the output directory: %.100q", files)
			}
			if f.service.CountToolCalls("echo") > 1 && !strings.Contains(firstAttempt.Stdout, text) {
				f.t.Errorf("a result was lost by %s", firstAttempt)
			}
		}}
	},
	"batch": func(f diskFixture) commandCase {
		const calls = 200
		charges := f.service.AddChargeTool()
		argv := buildArgv("batch", "work", f.writeFile("calls.jsonl", mockserver.BuildChargeBatch(calls)),
			"--out", "out/results.jsonl")
		path := f.writeFile("out/results.jsonl", "")
		appendPrintedResults := func(firstAttempt harness.Result) {
			results := f.readFiles("out")[path]
			for line := range strings.Lines(firstAttempt.Stdout) {
				if harness.JSON(line).GetString("line") != "" {
					results = results[:strings.LastIndex(results, "\n")+1] + line
				}
			}
			f.writeFile("out/results.jsonl", results)
		}
		return commandCase{argv: argv, mayFailOn: allFaults, applyAction: appendPrintedResults,
			verify: func(harness.Result) {
				for item := 1; item <= calls; item++ {
					if n := charges.CountCharges(item); n != 1 {
						f.t.Errorf("item %d was charged %d times", item, n)
					}
				}
			}}
	},
	"install": func(f diskFixture) commandCase {
		path := f.writeFile(".cursor/mcp.json", `{"mcpServers": {"mine": {"command": "keep-me"}}}`)
		return commandCase{argv: buildArgv("install", "work", "--agent", "cursor"),
			mayFailOn: allFaults, verify: func(harness.Result) {
				files := f.readFiles(".cursor")
				if len(files) != 1 || !strings.Contains(files[path], "keep-me") ||
					!strings.Contains(files[path], `"work"`) {
					f.t.Errorf("unexpected files in the agent's directory: %q", files)
				}
			}}
	},
	"skill install": func(f diskFixture) commandCase {
		site := mockserver.StartSkillSite()
		f.t.Cleanup(site.Close)
		publishSkill := func(body string) {
			notes := mockserver.SkillFile{Path: "notes.md", Content: body}
			site.PublishSkill("docs", "archive",
				mockserver.BuildTarGz(mockserver.NewSkillManifest("docs", body), notes))
		}
		argv := buildArgv("skill", "install", "--source", site.URL, "--name", "docs", "--agent", "codex")
		publishSkill("old")
		directory := f.RunCommand(argv...).AssertSuccess().ParseStdout().GetString("installPath")
		publishSkill("new")
		return commandCase{argv: argv, mayFailOn: allFaults, verify: func(harness.Result) {
			notes, _ := os.ReadFile(filepath.Join(directory, "notes.md"))
			siblings, _ := os.ReadDir(filepath.Dir(directory))
			if string(notes) != "new" || len(siblings) != 1 {
				f.t.Errorf("notes.md contains %q, and the skills directory contains %v", notes, siblings)
			}
		}}
	},
}

// runWithEachFault runs test concurrently for each fault, because the lock cases mostly wait.
func runWithEachFault(t *testing.T, test func(diskFixture, storageFault)) {
	var group sync.WaitGroup
	for _, fault := range listStorageFaults() {
		group.Go(func() { t.Run(fault.name, func(t *testing.T) { test(newDiskFixture(t), fault) }) })
	}
	group.Wait()
}

func TestCommandDuringStorageFault(t *testing.T) {
	for name, prepare := range commandCases {
		t.Run(name, func(t *testing.T) {
			runWithEachFault(t, func(f diskFixture, fault storageFault) {
				testCase := prepare(f)
				restore := fault.inject(f.homeFixture)
				startTime := time.Now()
				firstAttempt := f.RunCommand(testCase.argv...)
				f.t.Logf("exit %d in %.1f s: %s", firstAttempt.ExitCode,
					time.Since(startTime).Seconds(), firstAttempt.Stderr)
				restore()
				if firstAttempt.ExitCode != 0 {
					kind := strings.TrimRight(fault.name, "-0123456789")
					if !strings.Contains(testCase.mayFailOn, kind) {
						f.t.Errorf("expected success during this fault from %s", firstAttempt)
					}
					f.assertErrorReportsCause(firstAttempt, fault.cause)
					if testCase.applyAction != nil {
						testCase.applyAction(firstAttempt)
					}
					f.RunCommand(testCase.argv...).AssertSuccess()
				}
				testCase.verify(firstAttempt)
				f.assertLoginValid()
			})
		})
	}
}

// assertErrorReportsCause checks the error on the last line of stderr, after any warnings.
func (f homeFixture) assertErrorReportsCause(r harness.Result, cause string) {
	f.t.Helper()
	lines := strings.Split(strings.TrimSpace(r.Stderr), "\n")
	failure := harness.JSON(lines[len(lines)-1])
	if !strings.Contains(failure.GetString("message"), cause) || failure.GetString("action") == "" ||
		failure.GetString("code") == "INTERNAL_ERROR" {
		f.t.Errorf("expected an error with %q in its message and an action from %s", cause, r)
	}
}

func TestBridgeDuringStorageFault(t *testing.T) {
	const calls = 200 // more records than fit in the journal's free pages
	runWithEachFault(t, func(f diskFixture, fault storageFault) {
		longLived := f.startBridge("work")
		harness.WaitUntil(f.t, "a first call", func() bool { return canCallAdd(longLived) })
		restore := fault.inject(f.homeFixture)
		shortLived := f.startBridge("work")
		for i := range calls {
			if i == calls/2 && fault.name != "read-only" {
				f.service.ExpireAccessTokens()
			}
			if !canCallAdd(longLived) || !canCallAdd(shortLived) {
				f.t.Fatalf("call %d failed", i)
			}
		}
		if fault.blocksAllWrites {
			harness.WaitUntil(f.t, "the status tool to count lost records", func() bool {
				return longLived.CallTool("work_connection_status", `{}`).
					GetString("result.structuredContent.audit_records_lost") != ""
			})
		}
		warned := strings.Contains(shortLived.Wait().AssertSuccess().Stderr, "AUDIT_INCOMPLETE")
		restore()
		longLived.Wait().AssertSuccess()

		recorded := map[int]int{}
		for _, r := range f.readJournal() {
			if r.Audit != nil && r.Audit.Name == "add" {
				recorded[r.PID]++
			}
		}
		f.t.Logf("of %d calls, a bridge that exited during the fault recorded %d, and warned: %t",
			calls, recorded[shortLived.GetPID()], warned)
		if recorded[shortLived.GetPID()] < calls && !warned {
			f.t.Error("audit records were lost without a warning")
		}
		if recorded[longLived.GetPID()] != 1+calls {
			f.t.Errorf("a bridge that exited after the fault recorded %d calls", recorded[longLived.GetPID()])
		}
		f.assertLoginValid()
	})
}
