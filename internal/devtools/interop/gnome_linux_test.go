//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"mcp-connect/internal/devtools/harness"
)

const busVariable = "DBUS_SESSION_BUS_ADDRESS"

// busConfig has no service directory, so the bus cannot activate any service.
const busConfig = `<busconfig>
  <type>session</type>
  <listen>unix:dir=/tmp</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>`

// A keyring is a real, unlocked gnome-keyring on a private bus.
type keyring struct {
	t          *testing.T
	busSetting string // the NAME=value setting of the bus address
	daemon     *harness.Process
	service    dbus.BusObject
}

func startKeyring(t *testing.T) *keyring {
	t.Helper()
	desktop := harness.New(t)
	config := filepath.Join(desktop.Dir, "bus.xml")
	harness.AssertNoError(t, os.WriteFile(config, []byte(busConfig), 0o600))
	bus := desktop.StartProcess(findProgram(t, "dbus-daemon"), "--config-file", config, "--nofork", "--print-address",
		"--address", "unix:path="+dbus.EscapeBusAddressValue(filepath.Join(desktop.Dir, "bus")))
	bus.WaitForOutput("guid=")
	address := strings.TrimSpace(bus.GetStdout())
	conn, err := dbus.Connect(address)
	harness.AssertNoError(t, err)
	t.Cleanup(func() { conn.Close() })

	k := &keyring{
		t: t, busSetting: busVariable + "=" + address,
		service: conn.Object("org.freedesktop.secrets", "/org/freedesktop/secrets"),
	}
	k.daemon = desktop.WithEnv(k.busSetting, "XDG_RUNTIME_DIR="+desktop.Dir).
		StartProcess(findProgram(t, "gnome-keyring-daemon"), "--foreground", "--unlock", "--components=secrets")
	k.daemon.WriteStdin("password")
	k.daemon.CloseStdin()
	harness.WaitUntil(t, "gnome-keyring to offer its login collection", func() bool {
		var collection dbus.ObjectPath
		return k.callMethod("ReadAlias", "default").Store(&collection) == nil && collection != "/"
	})
	return k
}

func (k *keyring) callMethod(method string, args ...any) *dbus.Call {
	return k.service.CallWithContext(k.t.Context(), "org.freedesktop.Secret.Service."+method, 0, args...)
}

// listSecrets returns every secret in the keyring, read directly over D-Bus.
func (k *keyring) listSecrets() []string {
	k.t.Helper()
	var (
		session          dbus.ObjectPath
		unlocked, locked []dbus.ObjectPath
		secrets          map[dbus.ObjectPath]struct {
			Session           dbus.ObjectPath
			Parameters, Value []byte
			ContentType       string
		}
	)
	harness.AssertNoError(k.t,
		k.callMethod("OpenSession", "plain", dbus.MakeVariant("")).Store(new(dbus.Variant), &session))
	harness.AssertNoError(k.t, k.callMethod("SearchItems", map[string]string{}).Store(&unlocked, &locked))
	harness.AssertNoError(k.t, k.callMethod("GetSecrets", unlocked, session).Store(&secrets))
	var values []string
	for _, secret := range secrets {
		values = append(values, string(secret.Value))
	}
	return values
}
