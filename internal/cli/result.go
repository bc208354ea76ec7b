package cli

// printResult prints value with --json, and otherwise the formatted line.
func (a *app) printResult(value any, format string, args ...any) {
	if a.JSON {
		a.PrintJSON(value)
	} else {
		a.PrintWrapped(format, args...)
	}
}
