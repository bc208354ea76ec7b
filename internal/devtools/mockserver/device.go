package mockserver

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// A errorCode is an OAuth error code.
type errorCode string

const (
	codePending            errorCode = "authorization_pending"
	codeSlowDown           errorCode = "slow_down"
	codeAccessDenied       errorCode = "access_denied"
	codeExpiredToken       errorCode = "expired_token"
	codeInvalidGrant       errorCode = "invalid_grant"
	codeInvalidRequest     errorCode = "invalid_request"
	codeInvalidClient      errorCode = "invalid_client"
	codeInvalidTarget      errorCode = "invalid_target"
	codeUnauthorizedClient errorCode = "unauthorized_client"
)

type deviceLogin struct {
	grantParams
	deviceCode, userCode string
	expiresAt            time.Time
	pollError            errorCode // the error of the next poll; empty after approval
}

// deviceLogins stores the device logins, which a test approves or denies in place of the user.
type deviceLogins struct {
	tokens             *tokenStore
	interval, lifetime time.Duration

	mu           sync.Mutex
	logins       []*deviceLogin
	slowDownNext bool
	retryAfter   time.Duration
}

func newDeviceLogins(tokens *tokenStore, interval, lifetime time.Duration) *deviceLogins {
	return &deviceLogins{tokens: tokens, interval: interval, lifetime: lifetime}
}

// ListPendingLogins returns the user codes of the pending logins, oldest first.
func (d *deviceLogins) ListPendingLogins() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var codes []string
	for _, login := range d.logins {
		if login.pollError == codePending && time.Now().Before(login.expiresAt) {
			codes = append(codes, login.userCode)
		}
	}
	return codes
}

// ApproveLogin approves a pending login, as scanning its QR code would.
func (d *deviceLogins) ApproveLogin(userCode string) error { return d.resolveLogin(userCode, "") }

// DenyLogin denies a pending login.
func (d *deviceLogins) DenyLogin(userCode string) error {
	return d.resolveLogin(userCode, codeAccessDenied)
}

// ExpireLogin expires a pending login before its advertised expiry.
func (d *deviceLogins) ExpireLogin(userCode string) error {
	return d.resolveLogin(userCode, codeExpiredToken)
}

// InjectSlowDown makes the next poll fail with slow_down, and with retryAfter unless it is zero.
func (d *deviceLogins) InjectSlowDown(retryAfter time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.slowDownNext = true
	d.retryAfter = retryAfter
}

func (d *deviceLogins) resolveLogin(userCode string, pollError errorCode) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, login := range d.logins {
		if login.userCode == userCode && login.pollError == codePending {
			login.pollError = pollError
			return nil
		}
	}
	return fmt.Errorf("no pending login has the code %q", userCode)
}

func (d *deviceLogins) startLogin(params grantParams) (deviceCode, userCode string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	login := &deviceLogin{
		grantParams: params, deviceCode: d.tokens.newSecret("code"), userCode: newUserCode(),
		expiresAt: time.Now().Add(d.lifetime), pollError: codePending,
	}
	d.logins = append(d.logins, login)
	return login.deviceCode, login.userCode
}

// redeemDeviceCode consumes the device code of an approved login, or returns an OAuth error code.
func (d *deviceLogins) redeemDeviceCode(
	client, deviceCode string,
) (_ grantParams, _ errorCode, retryAfter time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.logins, func(login *deviceLogin) bool { return login.deviceCode == deviceCode })
	switch {
	case i < 0 || d.logins[i].clientID != client:
		return grantParams{}, codeInvalidGrant, 0
	case time.Now().After(d.logins[i].expiresAt):
		return grantParams{}, codeExpiredToken, 0
	case d.slowDownNext:
		d.slowDownNext = false
		return grantParams{}, codeSlowDown, d.retryAfter
	case d.logins[i].pollError != "":
		return grantParams{}, d.logins[i].pollError, 0
	}
	approved := d.logins[i].grantParams
	d.logins = slices.Delete(d.logins, i, i+1)
	return approved, "", 0
}

func newUserCode() string {
	const alphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	code := make([]byte, 9)
	for i := range code {
		code[i] = alphabet[rand.IntN(len(alphabet))]
	}
	code[4] = '-'
	return string(code)
}
