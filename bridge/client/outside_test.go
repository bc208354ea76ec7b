package client_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mcp-connect/bridge/client"
	"mcp-connect/internal/auth/credentials"
	"mcp-connect/internal/devtools/harness"
	"mcp-connect/internal/devtools/mockserver"
)

// buildOutside builds testdata/outside offline. The go command completes a copy of
// its go.mod, and takes our go.sum.
func buildOutside(t *testing.T) string {
	dir := t.TempDir()
	for _, path := range []string{"testdata/outside/go.mod", "../../go.sum"} {
		data, err := os.ReadFile(path)
		harness.AssertNoError(t, err)
		harness.AssertNoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), data, 0o600))
	}
	program := filepath.Join(dir, "outside.exe") // Windows needs the suffix, and other systems ignore it
	build := exec.Command("go", "build", "-buildvcs=false", "-mod=mod",
		"-modfile", filepath.Join(dir, "go.mod"), "-o", program)
	build.Dir, build.Env = "testdata/outside", append(os.Environ(), "GOPROXY=off", "GOSUMDB=off", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func TestOutsideModuleUsesTheStoredLogin(t *testing.T) {
	t.Parallel()
	program := buildOutside(t)
	service := harness.StartMockServer(t, mockserver.Options{OAuth: &mockserver.OAuthOptions{}})
	home := harness.New(t).WithEnv(credentials.StoreVariable + "=file")
	home.RunCommand("mcp-connect", "add", "docs", service.GetURL()).AssertSuccess()
	assertPrinted(t, home.RunCommand(program, "docs").AssertSuccess().Stdout,
		"LOGIN_REQUIRED run `mcp-connect login docs`\n")
	assertPrinted(t, home.RunCommand("mcp-connect", "journal", "dump", "--flow", "login").AssertSuccess().Stdout, "")

	login := home.RunCommand("mcp-connect", "login", "docs", "--device", "--no-wait", "--json").
		AssertSuccess().ParseStdout()
	harness.AssertNoError(t, service.ApproveLogin(login.GetString("user_code")))
	sessionID := login.GetString("login_session_id")
	poll := home.RunCommand("mcp-connect", "login", "poll", "--session", sessionID, "--wait", "--json")
	assertPrinted(t, poll.AssertSuccess().ParseStdout().GetString("status"), "success")
	assertPrinted(t, home.RunCommand(program, "docs").AssertSuccess().Stdout, "5 true\n")
	service.ExpireAccessTokens()
	assertPrinted(t, home.RunCommand(program, "docs").AssertSuccess().Stdout, "5 true\n")

	last := home.RunCommand("mcp-connect", "audit", "--limit", "2", "--json").AssertSuccess().ParseStdout()
	assertPrinted(t, [][]string{last.GetStrings("records", "interface"), last.GetStrings("records", "outcome")},
		"[[go go] [approved ok]]")
}

func TestEveryTypeCanBeNamedOutside(t *testing.T) {
	t.Parallel()
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		switch path := typ.PkgPath(); {
		case seen[typ]:
			return
		case strings.HasPrefix(path, "mcp-connect/") && path != "mcp-connect/bridge/client":
			t.Errorf("the API has %s", typ)
			return
		case path != "" && path != "mcp-connect/bridge/client":
			return
		}
		seen[typ] = true
		for method := range typ.Methods() {
			visit(method.Type)
		}
		switch typ.Kind() {
		case reflect.Func:
			for in := range typ.Ins() {
				visit(in)
			}
			for out := range typ.Outs() {
				visit(out)
			}
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.IsExported() {
					visit(field.Type)
				}
			}
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(typ.Elem())
		}
	}
	for _, root := range []any{client.New, client.OnProgress, &client.Error{}} {
		visit(reflect.TypeOf(root))
	}
	assertPrinted(t, seen[reflect.TypeFor[client.Need]()], "true")
}
