package skills

import (
	"os"
	"path/filepath"
	"slices"

	"mcp-connect/internal/agents"
)

// extraSkillsDirectories are other directories that agents read, relative to a home or project directory.
var extraSkillsDirectories = []string{
	".codex/skills", ".gemini/skills", ".cursor/skills", ".copilot/skills", ".github/skills",
	".opencode/skills", ".config/opencode/skills",
}

// ListUnregistered returns the unregistered copies of skills in agents' directories. It searches for the
// skills whose source is known: knownSkills and the registered ones.
func ListUnregistered(env agents.Environment, registered []Registration, knownSkills ...Target) []Target {
	seen := map[Directory]bool{}
	for _, registration := range registered {
		knownSkills = append(knownSkills, registration.Target)
		seen[registration.Directory] = true
	}
	var unregistered []Target
	for _, location := range listSkillsDirectories(env) {
		for _, skill := range knownSkills {
			target := Target{
				Name: skill.Name, Source: skill.Source, Agent: location.Agent, Owner: location.Owner,
			}.WithParent(location.Parent)
			if _, err := os.Stat(filepath.Join(string(target.Directory), manifestName)); err != nil {
				continue
			}
			// Some installers symlink each agent's directory to one shared copy.
			if resolvedPath := resolveSymlinks(string(target.Directory)); resolvedPath != string(target.Directory) &&
				filepath.Base(resolvedPath) == target.Name {
				target.Agent = ""
				target = target.WithParent(filepath.Dir(resolvedPath))
			}
			if !seen[target.Directory] {
				unregistered = append(unregistered, target)
				seen[target.Directory] = true
			}
		}
	}
	return unregistered
}

// listSkillsDirectories returns one Target without a Name for each skills directory. User-scope directories
// come first, since they are also project-scope ones if the project is the home directory.
func listSkillsDirectories(env agents.Environment) (locations []Target) {
	for _, scope := range []agents.Scope{agents.UserScope, agents.ProjectScope} {
		owner := ResolveOwner(scope, env)
		addLocation := func(agent, parent string) {
			if !slices.ContainsFunc(locations, func(t Target) bool { return t.Parent == parent }) {
				locations = append(locations, Target{Agent: agent, Owner: owner, Parent: parent})
			}
		}
		for _, agent := range agents.ListAgents() {
			if parent, ok := agent.GetSkillsDirectory(scope, env); ok {
				addLocation(agent.Name, parent)
			}
		}
		for _, parent := range extraSkillsDirectories {
			addLocation("", filepath.Join(owner.Root, parent))
		}
	}
	return locations
}
