package cli

import (
	"os"

	"mcp-connect/internal/app/doctor"
	"mcp-connect/internal/app/launch"
	"mcp-connect/internal/app/state"
	"mcp-connect/internal/platform/termtext"
)

type doctorCommand struct {
	serverArg
	All          bool   `help:"Check every configured server, and every entry of every agent."`
	DryRun       bool   `help:"Check without starting or writing anything."`
	Prepare      bool   `help:"First let npx download the server, with no timeout."`
	StandardOnly bool   `help:"Check the launch as it is written, and suggest no other."`
	Transport    string `enum:"stdio" default:"stdio" hidden:""` // accepted because the preset's npm CLI has it
	launchFlags
}

func (*doctorCommand) Help() string {
	return formatExamples("doctor docs", "doctor --all", "doctor docs --launch-file ~/.cursor/mcp.json --prepare")
}

func (c *doctorCommand) Run(a *app) error {
	host, err := a.openHost()
	if err != nil {
		return err
	}
	request := doctor.Request{
		Selector: a.newSelector(c.Server),
		Launch:   launch.Options(c.launchFlags),
		DryRun:   c.DryRun, Prepare: c.Prepare, StandardOnly: c.StandardOnly,
	}
	if a.ServerStderr {
		request.Stderr = os.Stderr
	}
	if c.All {
		return a.checkAllServers(host, request)
	}
	return a.checkServer(host, request)
}

func (a *app) checkServer(host *state.Host, request doctor.Request) error {
	result, err := doctor.CheckServer(a.ctx, host, request, doctorListener{a})
	if err != nil {
		return err
	}
	if a.JSON {
		a.PrintJSON(result)
	} else {
		a.printDoctorResult(result)
	}
	if result.Err != nil {
		return result.Err
	}
	return nil
}

func (a *app) checkAllServers(host *state.Host, request doctor.Request) error {
	result, err := doctor.CheckAllServers(a.ctx, host, request, doctorListener{a})
	if err != nil {
		return err
	}
	if a.JSON {
		a.PrintJSON(result)
	} else {
		a.printDoctorTable(result)
	}
	return a.summarizeFailures(result.ListFailures())
}

// doctorListener implements doctor.Listener by printing to stderr.
type doctorListener struct{ app *app }

func (l doctorListener) ReportImplicitPreset(name string) {
	l.app.printNotice("No server is configured, so this is the preset, %s.", name)
}

func (l doctorListener) ReportServerStart(name string) {
	if l.app.IsStderrTerminal {
		l.app.printNotice("Starting %s. If that needs a download, it may take some minutes.", name)
	}
}

func (l doctorListener) ReportAllStart(serverCount int) {
	l.ReportServerStart(termtext.FormatCount(serverCount, "server"))
}
