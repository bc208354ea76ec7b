package cli

import (
	"mcp-connect/internal/config"
)

// launchFlags has the fields of launch.Options, to which it converts.
type launchFlags struct {
	LaunchFile string `placeholder:"FILE" help:"Start the server as this agent's config does."`
	NodePath   string `placeholder:"PATH" help:"Use this node program."`
	NpmCLI     string `name:"npm-cli" placeholder:"PATH" help:"Use this npm-cli.js."`
	NpmCache   string `placeholder:"DIR" help:"Use this npm cache."`
}

// newSelector combines the SERVER argument with the global flags that select a server.
func (a *app) newSelector(server string) config.Selector {
	return config.Selector{
		Server:         server,
		URL:            a.URL,
		AuthURL:        a.AuthURL,
		AllowLocalhost: a.AllowLocalhost,
		AllowHTTP:      a.AllowHTTP,
	}
}
