//go:build interop

// Driver is the client that the MCP conformance suite runs: a minimal agent that
// reaches the suite's server through the mcp-connect on its PATH. It uses every tool,
// resource and prompt, logs in when required, and prints "done" if nothing failed.
//
//	driver [-protocol REVISION] URL
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcp-connect/internal/config"
	"mcp-connect/internal/config/statedir"
	"mcp-connect/internal/mcp/wire"
)

const (
	serverName = "suite"
	// metadataURL is the client id that the suite expects from a client that supports metadata documents.
	metadataURL = "https://conformance-test.local/client-metadata.json"
)

// A scenario contains the parameters that the suite passes to its client.
type scenario struct {
	ClientID     string        `json:"client_id"`
	ClientSecret string        `json:"client_secret"`
	PrivateKey   string        `json:"private_key_pem"`
	ToolCalls    []wire.Object `json:"toolCalls"`

	name string
}

func main() {
	protocol := flag.String("protocol", os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"),
		"the protocol version to use with the bridge")
	flag.Parse()
	if err := runScenario(flag.Arg(0), *protocol); err != nil {
		log.Fatal(err)
	}
	fmt.Println("done")
}

func runScenario(url, protocol string) error {
	var s scenario
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &s); err != nil {
		return err
	}
	s.name = os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if s.name == "json-schema-ref-no-deref" {
		s.ToolCalls = []wire.Object{} // its tool can only be listed
	}
	state, err := os.MkdirTemp("", "driver") // the test removes it, with all of TMPDIR
	if err != nil {
		return err
	}
	if err := s.writeConfig(state, url); err != nil {
		return err
	}
	bridge := exec.Command("mcp-connect", "mcp", serverName)
	bridge.Env = append(bridge.Environ(), statedir.HomeVariable+"="+state, "MCP_CONNECT_CREDENTIAL_STORE=file")
	a, err := startAgent(bridge, protocol)
	if err != nil {
		return err
	}
	err = a.useAllFeatures(s.ToolCalls)
	return errors.Join(err, a.stopBridge())
}

func (s scenario) writeConfig(state, url string) error {
	auth := &config.Auth{ClientID: s.ClientID, ClientSecret: s.ClientSecret}
	switch {
	case strings.HasPrefix(s.name, "auth/client-credentials"):
		auth.Grant = config.GrantClientCredentials
	case s.name == "auth/basic-cimd": // other scenarios would fetch the URL
		auth.ClientMetadataURL = metadataURL
	}
	if s.PrivateKey != "" {
		auth.PrivateKeyFile = filepath.Join(state, "key.pem")
		if err := os.WriteFile(auth.PrivateKeyFile, []byte(s.PrivateKey), 0o600); err != nil {
			return err
		}
	}
	entry := wire.NewObject("url", wire.EncodeString(url))
	if auth.ClientID != "" || auth.ClientMetadataURL != "" {
		entry = entry.With("auth", wire.MustMarshal(auth))
	}
	servers := wire.NewObject(serverName, entry.EncodeJSON())
	content := wire.NewObject("mcpServers", servers.EncodeJSON()).EncodeJSON()
	return os.WriteFile(filepath.Join(state, "config.json"), content, 0o600)
}

// useAllFeatures makes the given calls, or else calls every tool, and then reads every
// resource and prompt.
func (a *agent) useAllFeatures(calls []wire.Object) error {
	if err := a.initializeSession(); err != nil {
		return err
	}
	tools, err := a.listServerTools()
	if err != nil {
		return err
	}
	if calls == nil {
		for _, tool := range tools {
			arguments := buildSampleObject(tool.GetObject("inputSchema")).EncodeJSON()
			calls = append(calls, wire.NewObject("name", tool.Get("name")).With("arguments", arguments))
		}
	}
	for _, call := range calls {
		if err := a.callToolWithLogin(call); err != nil {
			return err
		}
	}
	return errors.Join(a.readAllItems(wire.Resources, wire.ReadResource, "uri"),
		a.readAllItems(wire.Prompts, wire.GetPrompt, "name"))
}

func (a *agent) readAllItems(list wire.List, method, key string) error {
	items, _ := a.listItems(list) // few scenarios have any
	for _, item := range items {
		if _, err := a.callMethod(method, wire.NewObject(key, item.Get(key))); err != nil {
			return err
		}
	}
	return nil
}

// buildSampleObject returns an object that matches schema, using its default values where present.
func buildSampleObject(schema wire.Object) wire.Object {
	samples := map[string]string{"string": `"text"`, "number": "2", "integer": "3", "boolean": "true"}
	sample := wire.Object{}
	properties := schema.GetObject("properties")
	for name := range properties.All() {
		property := properties.GetObject(name)
		value := cmp.Or(string(property.Get("default")), samples[property.GetString("type")])
		if value != "" {
			sample = sample.With(name, wire.Raw(value))
		}
	}
	return sample
}
