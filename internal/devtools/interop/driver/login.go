//go:build interop

package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcp-connect/internal/auth/oauth"
	"mcp-connect/internal/mcp/wire"
)

const (
	maxLogins   = 3
	maxAttempts = 5
)

// listServerTools returns the server's tools without the built-in ones. It logs in if listing requires it.
func (a *agent) listServerTools() ([]wire.Object, error) {
	for {
		listed, err := a.listItems(wire.Tools)
		tools := slices.DeleteFunc(slices.Clone(listed), func(tool wire.Object) bool {
			return strings.HasPrefix(tool.GetString("name"), serverName+"_")
		})
		if err != nil || len(tools) > 0 || len(listed) == 0 {
			return tools, err
		}
		report, err := a.callBuiltinTool("_connection_status", wire.Object{})
		if err != nil || report.GetString("status") == "ready" {
			return nil, err
		}
		if report.GetString("status") != "login_required" {
			return nil, fmt.Errorf("no tools: %s", report.EncodeJSON())
		}
		if err := a.logIn(); err != nil {
			return nil, err
		}
	}
}

// callToolWithLogin calls a tool, and logs in and retries while the status is login_required.
func (a *agent) callToolWithLogin(call wire.Object) error {
	for {
		report, err := a.callTool(call)
		if report.GetString("status") != "login_required" {
			return err
		}
		if err := a.logIn(); err != nil {
			return err
		}
	}
}

// logIn starts a login and opens its URL. The suite's authorization endpoint redirects without user input.
func (a *agent) logIn() error {
	a.loginCount++
	if a.loginCount > maxLogins {
		return fmt.Errorf("more than %d logins", maxLogins)
	}
	progress, err := a.callBuiltinTool("_login", wire.Object{})
	uri := progress.GetString("verification_uri")
	session := wire.NewObject("session", progress.Get("login_session_id"))
	// Retry with backoff while the login is pending: with dozens of concurrent logins, two may select the
	// same callback port.
	var page string
	for attempt := 0; progress.GetString("status") == "authorization_pending"; attempt++ {
		if attempt == maxAttempts {
			return fmt.Errorf("the login is still pending after %d attempts", maxAttempts)
		}
		time.Sleep(time.Duration(attempt) * time.Second)
		page = a.fetchPage(uri)
		progress, err = a.callBuiltinTool("_login_poll", session)
	}
	if err != nil && strings.Contains(page, "log in again") {
		return a.logIn()
	}
	return err
}

// fetchPage follows the redirects from uri and returns the final page, or "" on an error.
func (a *agent) fetchPage(uri string) string {
	resp, err := http.Get(uri)
	if err != nil {
		log.Print(err)
		return ""
	}
	defer resp.Body.Close()
	a.callbackURLs = append(a.callbackURLs, resp.Request.URL.String())
	page, _ := io.ReadAll(resp.Body) // a partial page is sufficient for the log
	log.Printf("the browser shows %q", page)
	return string(page)
}

// waitForCallbackServers waits up to 5 seconds for the callback servers to exit, because they would
// otherwise write to the state directory while the test removes it.
func (a *agent) waitForCallbackServers() {
	deadline := time.Now().Add(5 * time.Second)
	for time.Now().Before(deadline) && slices.ContainsFunc(a.callbackURLs, oauth.IsListening) {
		time.Sleep(20 * time.Millisecond)
	}
}

// callBuiltinTool calls one of the bridge's built-in tools.
func (a *agent) callBuiltinTool(suffix string, arguments wire.Object) (wire.Object, error) {
	return a.callTool(wire.NewObject("name", wire.EncodeString(serverName+suffix)).
		With("arguments", arguments.EncodeJSON()))
}

// callTool calls a tool and returns its structured content, even if the result is an error.
func (a *agent) callTool(params wire.Object) (wire.Object, error) {
	result, err := a.callMethod(wire.CallTool, params)
	if result.IsTrue("isError") {
		err = fmt.Errorf("%s: %s", params.GetString("name"), result.Get("content"))
	}
	return result.GetObject("structuredContent"), err
}
