package oauth

import (
	"testing"

	"mcp-connect/internal/config"
)

func TestIssuerClaimCannotRedirectRevocation(t *testing.T) {
	t.Parallel()
	const issuer, publisher = "https://issuer.invalid", "https://publisher.invalid"
	provider := &Provider{config: config.Auth{Issuer: issuer}}
	for endpoint, expected := range map[string]string{
		issuer + "/revoke":    issuer + "/revoke",
		publisher + "/revoke": "",
	} {
		metadata := new(serverMetadata)
		metadata.TokenEndpoint, metadata.RevocationEndpoint = issuer+"/token", endpoint
		err := provider.verifyIssuerClaim(t.Context(), publisher, metadata)
		if err != nil || metadata.RevocationEndpoint != expected {
			t.Errorf("actual %q and error %v, expected %q", metadata.RevocationEndpoint, err, expected)
		}
	}
}
