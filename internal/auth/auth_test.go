package auth

import (
	"testing"
	"time"
)

func TestNeedsRefreshAppliesMargin(t *testing.T) {
	fromNow := time.Now().Add
	newRefreshed := func(age, remaining time.Duration) Credential {
		return Credential{RefreshedAt: fromNow(-age), ExpiresAt: fromNow(remaining)}
	}
	for name, testCase := range map[string]struct {
		Credential
		expected bool
	}{
		"no expiry":                      {Credential{}, false},
		"ten minutes left":               {Credential{ExpiresAt: fromNow(10 * time.Minute)}, false},
		"under a minute left":            {Credential{ExpiresAt: fromNow(50 * time.Second)}, true},
		"short-lived and just refreshed": {newRefreshed(0, 50*time.Second), false},
		"short-lived and half expired":   {newRefreshed(30*time.Second, 20*time.Second), true},
	} {
		if testCase.NeedsRefresh() != testCase.expected {
			t.Errorf("%s: Due() = %v", name, !testCase.expected)
		}
	}
}

func TestComputeExpiryClampsLifetime(t *testing.T) {
	if !ComputeExpiry(1e300).After(time.Now().AddDate(50, 0, 0)) || !ComputeExpiry(-1).IsZero() {
		t.Errorf("actual %v and %v", ComputeExpiry(1e300), ComputeExpiry(-1))
	}
}

func TestIsValidSessionID(t *testing.T) {
	for id, expected := range map[string]bool{
		NewSessionID(): true, "7GQ2-KD4X": true, "ABC": false, "--JSON": false, "AA/../AA": false, "AA AA": false,
	} {
		if IsValidSessionID(id) != expected {
			t.Errorf("ValidSession(%q) = %v", id, !expected)
		}
	}
}
