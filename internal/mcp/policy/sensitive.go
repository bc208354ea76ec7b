package policy

import (
	"path"
	"slices"
	"strings"
)

// credentialPaths are common locations of credentials. Each is sensitive at any depth of a path,
// and so are its descendants.
var credentialPaths = [][]string{
	{".git"}, {".ssh"}, {".gnupg"}, {".aws"}, {".azure"}, {".kube"}, {".mcp-connect"},
	{".envrc"}, {".netrc"}, {".npmrc"}, {".pypirc"}, {".pgpass"}, {".git-credentials"},
	{"application_default_credentials.json"}, {"share", "keyrings"}, {"library", "keychains"},
	{".docker", "config.json"}, {".config", "gcloud"}, {".config", "gh"}, {"roaming", "gcloud"},
	{".env"}, {".dev.vars"}, {".vault-token"}, {".my.cnf"}, {".mcp-auth"},
	{".claude.json"}, {".claude", ".credentials.json"}, {".codex", "auth.json"}, {".gemini", "oauth_creds.json"},
	{"opencode", "auth.json"}, {"opencode", "mcp-auth.json"}, {"goose", "secrets.yaml"},
	{"etc", "passwd"}, {"etc", "shadow"}, {"etc", "master.passwd"}, {"etc", "sudoers"},
}

var (
	secretExtensions = []string{".pem", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfstate"}
	sshKeys          = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	envTemplates     = []string{".example", ".sample", ".template", ".dist", ".defaults"}
	// These end in .env, but are code.
	envExpressions = []string{"process.env", "import.meta.env", "deno.env", "bun.env"}
)

// A pathIndex holds sensitive paths, each as its segments, by their first segment.
type pathIndex map[string][][]string

func (index pathIndex) add(segments []string) {
	if len(segments) > 0 {
		index[segments[0]] = append(index[segments[0]], segments)
	}
}

// hasPrefixOf reports whether segments start with a path of the index.
func (index pathIndex) hasPrefixOf(segments []string) bool {
	return slices.ContainsFunc(index[segments[0]], func(prefix []string) bool {
		return len(segments) >= len(prefix) && slices.Equal(segments[:len(prefix)], prefix)
	})
}

// A sensitivity is the confidence that a text names a sensitive file.
type sensitivity int

const (
	notSensitive       sensitivity = iota
	ambiguousExtension             // server.key and prod.env, but also issue.key and config.env
	sensitiveName
)

// isSensitivePath reports whether a clean path with forward slashes is, or is inside, a
// isSensitivePath file or directory.
func isSensitivePath(cleanPath string, index pathIndex) bool {
	return classifyPath(cleanPath, index) != notSensitive
}

func classifyPath(cleanPath string, index pathIndex) sensitivity {
	if !strings.ContainsAny(cleanPath, "./_") { // fast path: every sensitive path has one of these characters
		return notSensitive
	}
	result := notSensitive
	segments := splitSegments(cleanPath)
	for i, segment := range segments {
		isVariantOf := func(name string) bool { // for example, .env.local for .env
			rest, ok := strings.CutPrefix(segment, name)
			return ok && (rest == "" || strings.ContainsAny(rest[:1], ".-_"))
		}
		switch extension := path.Ext(segment); {
		case index.hasPrefixOf(segments[i:]),
			slices.Contains(secretExtensions, extension),
			strings.HasSuffix(segment, ".tfstate.backup"), isVariantOf(".claude.json"),
			slices.ContainsFunc(sshKeys, isVariantOf) && extension != ".pub",
			(isVariantOf(".env") || isVariantOf(".dev.vars")) && !slices.Contains(envTemplates, extension),
			segment == "environ" && slices.Contains(segments[:i], "proc"):
			return sensitiveName
		case extension == ".key",
			extension == ".env" && !slices.Contains(envExpressions, segment) && !isEnvTemplate(segment):
			result = ambiguousExtension
		}
	}
	return result
}

// isEnvTemplate reports whether name, which ends in .env, is a template such as example.env or dev.sample.env.
func isEnvTemplate(name string) bool {
	return slices.Contains(envTemplates, path.Ext("."+strings.TrimSuffix(name, ".env")))
}

// splitSegments splits cleanPath at slashes and at the delimiters of an embedded path, as in HEAD:.env,
// --file=.env, ?f=.env and .env::$DATA. It removes trailing dots, which Windows ignores, and the ~
// or - of a backup file. The root and ".." become empty segments.
func splitSegments(cleanPath string) []string {
	segments := strings.FieldsFunc(foldName(cleanPath), func(r rune) bool {
		switch r {
		case '/', ':', '=', ',', ';', '?', '#', '&', '@', '"', '\'', '<', '>', '|', '(', ')', '`', 0:
			return true
		}
		return false
	})
	for i, segment := range segments {
		if segment != "~" {
			segments[i] = strings.TrimRight(segment, ". *~-")
		}
	}
	if strings.HasPrefix(cleanPath, "/") {
		return slices.Insert(segments, 0, "")
	}
	return segments
}
