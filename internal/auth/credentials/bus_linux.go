package credentials

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/godbus/dbus/v5"
)

const busVariable = "DBUS_SESSION_BUS_ADDRESS"

// getCurrentBus returns the session bus address in the environment, or "".
func getCurrentBus() string {
	if address := os.Getenv(busVariable); address != "autolaunch:" {
		return address
	}
	return ""
}

// findBus sets busVariable if it is unset, because the keyring library has no other way to receive an
// address. Without one the library runs dbus-launch, which leaks a bus and a keyring daemon.
func findBus(lastBus string) error {
	if getCurrentBus() != "" {
		return nil
	}
	for _, address := range listBusCandidates(lastBus, os.Getenv("XDG_RUNTIME_DIR"), os.Getuid()) {
		if conn, err := dbus.Dial(address); err == nil {
			_ = conn.Close()
			return os.Setenv(busVariable, address)
		}
	}
	return errNoBus
}

// listBusCandidates returns the addresses to try, starting with lastBus, through which the value was
// written.
func listBusCandidates(lastBus, runtimeDir string, uid int) []string {
	var addresses []string
	if strings.HasPrefix(lastBus, "unix:") && !strings.Contains(lastBus, ";") {
		addresses = append(addresses, lastBus)
	}
	for _, dir := range []string{runtimeDir, fmt.Sprintf("/run/user/%d", uid)} {
		if filepath.IsAbs(dir) {
			addresses = append(addresses, "unix:path="+dbus.EscapeBusAddressValue(filepath.Join(dir, "bus")))
		}
	}
	return addresses
}
