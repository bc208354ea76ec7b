package mockserver

import (
	"encoding/json"
	"net/http"
)

// The paths of the Shiliu device login.
const (
	authPath    = "/auth/device"
	CodePath    = authPath + "/code"
	TokenPath   = authPath + "/token"
	RefreshPath = authPath + "/refresh"
	RevokePath  = authPath + "/revoke"
)

const shiliuScope = "mcp"

type shiliuRequest struct {
	DeviceCode   string `json:"device_code"`
	RefreshToken string `json:"refresh_token"`
}

func (s *Service) addShiliuRoutes(mux *http.ServeMux) {
	mux.HandleFunc("POST "+CodePath, s.handleShiliuCode)
	mux.HandleFunc("POST "+TokenPath, decodeShiliuRequest(s.handleShiliuToken))
	mux.HandleFunc("POST "+RefreshPath, decodeShiliuRequest(s.handleShiliuRefresh))
	mux.HandleFunc("POST "+RevokePath, decodeShiliuRequest(s.handleShiliuRevoke))
}

func decodeShiliuRequest(handle func(http.ResponseWriter, shiliuRequest)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req shiliuRequest
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil || req == (shiliuRequest{}) {
			writeError(w, codeInvalidRequest, 0)
			return
		}
		handle(w, req)
	}
}

func (s *Service) handleShiliuCode(w http.ResponseWriter, _ *http.Request) {
	s.writeDeviceAuthorization(w, grantParams{}, s.GetAuthURL()+"/verify")
}

func (s *Service) handleShiliuToken(w http.ResponseWriter, req shiliuRequest) {
	if _, errCode, retryAfter := s.redeemDeviceCode("", req.DeviceCode); errCode != "" {
		writeError(w, errCode, retryAfter)
		return
	}
	writeTokens(w, s.newGrant(grantParams{}), shiliuScope)
}

func (s *Service) handleShiliuRefresh(w http.ResponseWriter, req shiliuRequest) {
	pair, ok := s.rotateTokens(req.RefreshToken)
	if !ok {
		writeError(w, codeInvalidGrant, 0)
		return
	}
	writeTokens(w, pair, shiliuScope)
}

func (s *Service) handleShiliuRevoke(w http.ResponseWriter, req shiliuRequest) {
	s.revokeToken(req.RefreshToken)
	w.WriteHeader(http.StatusNoContent)
}
