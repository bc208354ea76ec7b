package mockserver

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"sync"

	"github.com/golang-jwt/jwt/v5"
)

// The client authentication methods.
const (
	noSecret      = "none"
	secretBasic   = "client_secret_basic"
	secretPost    = "client_secret_post"
	privateKeyJWT = "private_key_jwt"
)

// A Client is an OAuth client, with the field names of RFC 7591.
type Client struct {
	ID           string   `json:"client_id"`
	Secret       string   `json:"client_secret,omitempty"`
	Name         string   `json:"client_name,omitempty"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	GrantTypes   []string `json:"grant_types"`
	RedirectURIs []string `json:"redirect_uris,omitempty"`

	PublicKey crypto.PublicKey `json:"-"` // for private_key_jwt
}

// A clientStore holds the clients, and the codes that have been issued to them.
type clientStore struct {
	tokens *tokenStore

	mu      sync.Mutex
	clients map[string]Client
	codes   map[string]authorizationRequest
}

func newClientStore(tokens *tokenStore) *clientStore {
	return &clientStore{tokens: tokens, clients: map[string]Client{}, codes: map[string]authorizationRequest{}}
}

// AddClient registers client and returns it, with a generated ID if it had none and with a secret if its
// authentication method requires one.
func (s *clientStore) AddClient(client Client) Client {
	client.ID = cmp.Or(client.ID, "client-"+rand.Text())
	client.AuthMethod = cmp.Or(client.AuthMethod, secretBasic)
	if client.AuthMethod == secretBasic || client.AuthMethod == secretPost {
		client.Secret = s.tokens.newSecret("secret+/:%") // characters that the client must escape
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients[client.ID] = client
	return client
}

// GetClient returns the client with the given id, or the zero Client.
func (s *clientStore) GetClient(id string) Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients[id]
}

// DeleteClients deletes every registration.
func (s *clientStore) DeleteClients() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.clients)
}

func (s *clientStore) handleRegister(w http.ResponseWriter, r *http.Request) {
	var client Client
	if json.NewDecoder(r.Body).Decode(&client) != nil || client.ID != "" {
		writeError(w, codeInvalidRequest, 0)
		return
	}
	writeJSON(w, http.StatusCreated, s.AddClient(client))
}

// requireClientAuth calls handle only if the client authenticates with its registered method.
func (s *Service) requireClientAuth(handle func(http.ResponseWriter, *http.Request, Client)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.PostFormValue("client_id")
		secret := r.PostFormValue("client_secret")
		method := noSecret
		assertion := r.PostFormValue("client_assertion")
		s.recordSecret(assertion)
		switch user, password, basic := r.BasicAuth(); {
		case basic:
			id, _ = url.QueryUnescape(user)
			secret, _ = url.QueryUnescape(password)
			method = secretBasic
		case secret != "":
			method = secretPost
		case r.PostFormValue("client_assertion_type") == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer":
			method = privateKeyJWT
		}
		client := s.GetClient(id)
		if client.AuthMethod != method || client.Secret != secret ||
			method == privateKeyJWT && !s.isSignedBy(client, assertion) {
			writeError(w, codeInvalidClient, 0)
			return
		}
		handle(w, r, client)
	}
}

func (s *Service) isSignedBy(client Client, assertion string) bool {
	_, err := jwt.Parse(assertion, func(*jwt.Token) (any, error) { return client.PublicKey, nil },
		jwt.WithIssuer(client.ID), jwt.WithSubject(client.ID), jwt.WithAudience(s.buildMetadata().AuthServer.Issuer),
		jwt.WithExpirationRequired())
	return err == nil
}
