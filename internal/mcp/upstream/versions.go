package upstream

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"mcp-connect/internal/mcp/wire"
)

// errModernOnly means that the server's response to initialize names no legacy version, but a modern
// one.
var errModernOnly = errors.New("modern version only")

func isVersion(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// listSupportedVersions returns the protocol versions that an error or a server/discover result lists.
func listSupportedVersions(response *wire.Message) []string {
	list := response.Result.Get("supportedVersions")
	if response.Error != nil {
		list = response.Error.GetObject("data").Get("supported")
	}
	var versions []string
	_ = json.Unmarshal(list, &versions) // a missing or malformed list has no versions
	return slices.DeleteFunc(versions, func(version string) bool { return !isVersion(version) })
}

// selectLegacyVersion returns the newest legacy version in supported, or "" if there is none.
func selectLegacyVersion(supported []string) string {
	for _, version := range wire.LegacyVersions {
		if slices.Contains(supported, version) {
			return version
		}
	}
	return ""
}

// newInitializeError returns the error for a JSON-RPC error in response to initialize.
func newInitializeError(response *wire.Message) error {
	failure := newProtocolError("the server rejected the handshake with JSON-RPC error %d", response.GetError().Code)
	supported := listSupportedVersions(response)
	if slices.Contains(supported, wire.ModernVersion) && selectLegacyVersion(supported) == "" {
		return failure.WithCause(errModernOnly)
	}
	return failure
}
