package state

import (
	"os"

	"mcp-connect/internal/agents"
	"mcp-connect/internal/config"
	"mcp-connect/internal/config/secrets"
)

// GetEntryName returns the name of server in agents' configs.
func GetEntryName(server config.Server) string {
	if server.Preset != nil {
		return server.Preset.EntryName
	}
	return server.Name
}

// NewEntryMatcher returns the matcher of the entries that start a bridge to server or, if server
// has no name, to any server.
func NewEntryMatcher(server config.Server) agents.EntryMatcher {
	executablePath, _ := os.Executable() // in case it has been renamed
	matcher := agents.EntryMatcher{Programs: []string{"mcp-connect", Preset.Name, os.Args[0], executablePath}}
	if server.Name != "" {
		matcher.Servers = []string{server.Name}
	}
	if url, isPublic := server.Entry.GetPublicURL(); isPublic {
		matcher.Servers = append(matcher.Servers, url)
	} else if len(secrets.FindInURL(server.Entry.URL)) > 0 {
		// Version 1.5.0 wrote some such URLs into project entries.
		matcher.URLDigest = agents.HashURL(server.Entry.URL)
	}
	if server.Preset != nil {
		matcher.Servers = append(matcher.Servers, "") // as the preset's npm CLI writes it
	}
	return matcher
}
