package supervisor

import (
	"testing"
	"time"
)

func TestHealthCheckWaitsForRetryAfter(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.fake.retryTime = time.Now().Add(5 * time.Minute)
		f.startSupervising(errUnavailable)
		f.fake.failure.Store(nil)
		f.health.requestCheck()
		time.Sleep(5*time.Minute - time.Second)
		f.assertListCount(t, 0, 0)
		time.Sleep(2 * time.Second)
		f.assertFailure(t, nil)
	})
}
