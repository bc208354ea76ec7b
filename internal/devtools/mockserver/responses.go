package mockserver

import (
	"encoding/json"
	"net/http"
	"time"
)

// writeDeviceAuthorization starts a device login and writes the RFC 8628 response, which the Shiliu and
// OAuth endpoints share.
func (s *Service) writeDeviceAuthorization(w http.ResponseWriter, params grantParams, verificationURI string) {
	deviceCode, userCode := s.startLogin(params)
	writeJSON(w, http.StatusOK, struct {
		DeviceCode  string  `json:"device_code"`
		UserCode    string  `json:"user_code"`
		URI         string  `json:"verification_uri"`
		CompleteURI string  `json:"verification_uri_complete"`
		ExpiresIn   float64 `json:"expires_in"`
		Interval    float64 `json:"interval"`
	}{
		DeviceCode: deviceCode, UserCode: userCode, URI: verificationURI,
		CompleteURI: verificationURI + "?user_code=" + userCode,
		ExpiresIn:   s.deviceLogins.lifetime.Seconds(), Interval: s.interval.Seconds(),
	})
}

func writeTokens(w http.ResponseWriter, pair tokenPair, scope string) {
	writeJSON(w, http.StatusOK, struct {
		AccessToken  string  `json:"access_token"`
		RefreshToken string  `json:"refresh_token,omitempty"`
		ExpiresIn    float64 `json:"expires_in"`
		TokenType    string  `json:"token_type"`
		Scope        string  `json:"scope"`
	}{
		AccessToken: pair.access, RefreshToken: pair.refresh, ExpiresIn: pair.lifetime.Seconds(),
		TokenType: "Bearer", Scope: scope,
	})
}

func writeError(w http.ResponseWriter, errCode errorCode, retryAfter time.Duration) {
	status := http.StatusBadRequest
	if errCode == codeInvalidClient {
		status = http.StatusUnauthorized
	}
	writeJSON(w, status, struct {
		Error      errorCode `json:"error"`
		RetryAfter float64   `json:"retry_after_seconds,omitempty"`
	}{errCode, retryAfter.Seconds()})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has disconnected
}
