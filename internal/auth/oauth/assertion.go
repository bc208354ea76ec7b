package oauth

import (
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"mcp-connect/internal/auth"
)

// signClientAssertion returns a JWT for client authentication (RFC 7523), signed with the key in keyFile.
// Its audience is the issuer, so other servers reject it. keyID may be empty.
func signClientAssertion(keyFile, keyID string, client *auth.Client) (string, error) {
	pem, err := os.ReadFile(keyFile)
	if err != nil {
		return "", newConfigError(`cannot read "private_key_file": %v`, err)
	}
	now := time.Now()
	claims := jwt.MapClaims{
		"iss": client.ID, "sub": client.ID, "aud": client.Issuer, "jti": rand.Text(),
		"iat": now.Unix(), "exp": now.Add(5 * time.Minute).Unix(),
	}
	if method, key := parseSigningKey(pem); method != nil {
		token := jwt.NewWithClaims(method, claims)
		if keyID != "" {
			token.Header["kid"] = keyID
		}
		if signed, err := token.SignedString(key); err == nil {
			return signed, nil
		}
	}
	return "", newConfigError(`"private_key_file" holds no unencrypted RSA, ECDSA or Ed25519 key in PEM`)
}

func parseSigningKey(pem []byte) (method jwt.SigningMethod, key any) {
	if key, err := jwt.ParseECPrivateKeyFromPEM(pem); err == nil {
		return jwt.GetSigningMethod(fmt.Sprint("ES", min(key.Params().BitSize, 512))), key // P-521 goes with ES512
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(pem); err == nil {
		return jwt.SigningMethodRS256, key
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(pem); err == nil {
		return jwt.SigningMethodEdDSA, key
	}
	return nil, nil
}
