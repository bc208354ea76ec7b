package cli

import "mcp-connect/internal/platform/version"

type updateCommand struct{}

func (*updateCommand) Help() string {
	return "It makes no network request, so it does not detect a newer version.\n\n" + formatExamples("update")
}

func (*updateCommand) Run(a *app) error {
	report := struct {
		Status  string `json:"status"`
		Version string `json:"version"`
		Message string `json:"message"`
		Action  string `json:"action"`
	}{
		Status: "not_checked", Version: version.Number, Message: "It does not look for newer versions.",
		Action: "get a newer archive, npm tarball or clone from where you got this one, and install it the same way. " +
			"Then run `" + a.getProgramName() + " install` again, and restart your agents. " +
			"Logins and the config are kept",
	}
	a.printResult(report, "This is %s %s. %s\nTo update, %s.",
		a.getProgramName(), report.Version, report.Message, report.Action)
	return nil
}
