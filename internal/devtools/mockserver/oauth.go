package mockserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// The paths of the OAuth endpoints.
const (
	RegisterPath    = "/oauth/register"
	AuthorizePath   = "/oauth/authorize"
	DevicePath      = "/oauth/device"
	OAuthTokenPath  = "/oauth/token"
	OAuthRevokePath = "/oauth/revoke"
)

// The well-known metadata paths, without a resource or issuer suffix.
const (
	WellKnownResource = "/.well-known/oauth-protected-resource"
	WellKnownOAuth    = "/.well-known/oauth-authorization-server"
	WellKnownOpenID   = "/.well-known/openid-configuration"
)

// The scopes that the service recognizes.
const (
	ReadScope    = "read"           // advertised in the resource metadata
	OfflineScope = "offline_access" // required to obtain a refresh token
)

// OAuthOptions configures the authorization server. The zero value supports every grant type, and requires
// PKCE, the registered redirect URI and the resource parameter.
type OAuthOptions struct {
	// Origin and IssuerOrigin are the public origins of the MCP endpoint and the authorization server, if
	// a test has put a proxy in front of them.
	Origin, IssuerOrigin string
	IssuerPath           string

	// ResourceMetadataPath and ServerMetadataPath are the only paths that serve the two metadata
	// documents. Each defaults to its first well-known path.
	ResourceMetadataPath, ServerMetadataPath string
	OmitMetadataURL                          bool // a challenge has no resource_metadata parameter
	// EditMetadata modifies the metadata before it is served or used.
	EditMetadata func(*Metadata)

	RejectResourceParam bool   // the resource parameter is an error
	AllowAnonymousLists bool   // only tools/call needs a token
	CallScope           string // required by tools/call in addition to ReadScope
}

// Metadata describes the protected resource (RFC 9728) and its authorization server (RFC 8414).
type Metadata struct {
	Resource struct {
		Resource string   `json:"resource"`
		Issuers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported"`
	}
	AuthServer struct {
		Issuer              string   `json:"issuer"`
		Authorization       string   `json:"authorization_endpoint,omitempty"`
		Token               string   `json:"token_endpoint"`
		Registration        string   `json:"registration_endpoint,omitempty"`
		Device              string   `json:"device_authorization_endpoint,omitempty"`
		Revocation          string   `json:"revocation_endpoint,omitempty"`
		Scopes              []string `json:"scopes_supported"`
		ResponseTypes       []string `json:"response_types_supported"`
		AuthMethods         []string `json:"token_endpoint_auth_methods_supported"`
		PKCEMethods         []string `json:"code_challenge_methods_supported,omitempty"`
		SupportsIssParam    bool     `json:"authorization_response_iss_parameter_supported"`
		SupportsClientIDURL bool     `json:"client_id_metadata_document_supported"`
	}
}

func (s *Service) getOrigin() string { return cmp.Or(s.opts.OAuth.Origin, "http://"+s.addr) }

func (s *Service) buildMetadata() (metadata Metadata) {
	opts := s.opts.OAuth
	authServer := &metadata.AuthServer
	base := cmp.Or(opts.IssuerOrigin, s.getOrigin())
	authServer.Issuer = base + opts.IssuerPath
	authServer.Authorization = base + AuthorizePath
	authServer.Token = base + OAuthTokenPath
	authServer.Registration = base + RegisterPath
	authServer.Device = base + DevicePath
	authServer.Revocation = base + OAuthRevokePath
	authServer.Scopes = []string{ReadScope, OfflineScope}
	authServer.ResponseTypes = []string{"code"}
	authServer.AuthMethods = []string{noSecret, secretBasic, secretPost, privateKeyJWT}
	authServer.PKCEMethods = []string{"S256"}
	authServer.SupportsIssParam = true
	metadata.Resource.Resource = s.getOrigin() + MCPPath
	metadata.Resource.Issuers = []string{authServer.Issuer}
	metadata.Resource.Scopes = []string{ReadScope}
	if opts.EditMetadata != nil {
		opts.EditMetadata(&metadata)
	}
	return metadata
}

func (o *OAuthOptions) getResourceMetadataPath() string {
	return cmp.Or(o.ResourceMetadataPath, WellKnownResource+MCPPath)
}

func (s *Service) addOAuthRoutes(mux *http.ServeMux) {
	opts := s.opts.OAuth
	mux.HandleFunc("GET "+opts.getResourceMetadataPath(), func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, s.buildMetadata().Resource)
	})
	metadataPath := cmp.Or(opts.ServerMetadataPath, WellKnownOAuth+opts.IssuerPath)
	mux.HandleFunc("GET "+metadataPath, func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, s.buildMetadata().AuthServer)
	})
	mux.HandleFunc("POST "+RegisterPath, s.handleRegister)
	mux.HandleFunc("GET "+AuthorizePath, s.handleAuthorize)
	mux.HandleFunc("POST "+DevicePath, s.requireClientAuth(s.handleDeviceAuthorization))
	mux.HandleFunc("POST "+OAuthTokenPath, s.requireClientAuth(s.handleToken))
	mux.HandleFunc("POST "+OAuthRevokePath, s.requireClientAuth(func(_ http.ResponseWriter, r *http.Request, _ Client) {
		s.revokeToken(r.PostFormValue("token"))
	}))
}

func (s *Service) requireScope(next http.Handler) http.Handler {
	opts := s.opts.OAuth
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		writeChallenge := func(status int, params string) {
			if !opts.OmitMetadataURL {
				params += fmt.Sprintf(", resource_metadata=%q", s.getOrigin()+opts.getResourceMetadataPath())
			}
			w.Header().Set("WWW-Authenticate", "Bearer "+params)
			http.Error(w, http.StatusText(status), status)
		}
		isToolCall := peekMCPMethod(r) == "tools/call"
		switch scope, ok := s.validateToken(getBearerToken(r)); {
		case !ok && (isToolCall || !opts.AllowAnonymousLists):
			writeChallenge(http.StatusUnauthorized, `error="invalid_token"`)
		case isToolCall && opts.CallScope != "" && !hasScope(scope, opts.CallScope):
			writeChallenge(http.StatusForbidden, fmt.Sprintf(`error="insufficient_scope", scope=%q`, opts.CallScope))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func hasScope(scopes, scope string) bool { return slices.Contains(strings.Fields(scopes), scope) }
