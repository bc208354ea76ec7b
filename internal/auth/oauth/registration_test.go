package oauth

import (
	"errors"
	"testing"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/config"
)

func TestClientMetadataURLRequiresHTTPSAndAPath(t *testing.T) {
	t.Parallel()
	metadata := new(serverMetadata)
	metadata.ClientIDMetadataDocumentSupported = true
	for address, isValid := range map[string]bool{
		"https://client.invalid/id.json":      true,
		"http://127.0.0.1:8000/id.json":       true,
		"http://client.invalid/id.json":       false,
		"https://client.invalid":              false,
		"https://client.invalid/":             false,
		"https://client.invalid/id.json#a":    false,
		"https://user@client.invalid/id.json": false,
		"client.invalid/id.json":              false,
	} {
		provider := &Provider{config: config.Auth{ClientMetadataURL: address}}
		_, err := provider.resolveClient(t.Context(), metadata, deviceGrant, nil)
		if isValid && err != nil || !isValid && !errors.Is(err, apperror.ConfigInvalid) {
			t.Errorf("%s: actual error %v, expected validity %t", address, err, isValid)
		}
	}
}
