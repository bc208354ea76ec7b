package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp"
	"mcp-connect/internal/mcp/upstream"
	"mcp-connect/internal/mcp/wire"
)

func TestCallResultUpdatesHealth(t *testing.T) {
	t.Parallel()
	healthy, needsLogin := mcp.Health{}, mcp.Health{CallFailure: errLoginRequired}
	for _, test := range []struct {
		name             string
		before, expected mcp.Health
		err              error
		expectsCheck     bool
	}{
		{name: "success", before: healthy, expected: healthy},
		{name: "cancellation", before: needsLogin, err: errCancelled, expected: needsLogin},
		{name: "outage", before: healthy, err: errUnavailable, expected: healthy, expectsCheck: true},
		{name: "rejected token", before: healthy, err: errLoginRequired, expected: needsLogin, expectsCheck: true},
		{name: "recovery", before: needsLogin, expected: healthy, expectsCheck: true},
	} {
		var monitor healthMonitor
		monitor.initialize(func(mcp.Health) {})
		monitor.current.Store(&test.before)
		monitor.recordCall(test.err)
		hasCheck := len(monitor.checkRequests) > 0
		if actual := monitor.getHealth(); actual != test.expected || hasCheck != test.expectsCheck {
			t.Errorf("%s: health %v, check %t; expected %v, %t",
				test.name, actual, hasCheck, test.expected, test.expectsCheck)
		}
	}
}

func TestHealthyConnectionIsNotPolled(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.assertFailure(t, mcp.ErrConnecting)
		f.startSupervising(nil)
		f.assertFailure(t, nil)
		time.Sleep(time.Hour)
		f.assertListCount(t, 0, 0)
	})
}

func TestUnavailableServerIsRetriedWithBackoff(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.startSupervising(errUnavailable)
		time.Sleep(time.Minute)
		f.assertFailure(t, errUnavailable)
		f.assertListCount(t, 5, 12)
		f.fake.failure.Store(nil)
		time.Sleep(31 * time.Second)
		f.assertFailure(t, nil)
	})
}

func TestMissingLoginIsRetriedOnlyAfterALoginChange(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.startSupervising(errLoginRequired)
		time.Sleep(time.Hour)
		f.assertListCount(t, 0, 0)

		f.fake.failure.Store(nil)
		f.isLoginChanged.Store(true)
		f.loginSignals <- struct{}{}
		f.assertFailure(t, nil)
		f.loginSignals <- struct{}{} // the same login keeps a healthy connection
		synctest.Wait()
		if count := f.fake.resetCount.Load(); count != 1 {
			t.Errorf("the connection was reset %d times, expected 1", count)
		}
	})
}

func TestDisconnectReconnectsAfterADelay(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.startSupervising(nil)
		f.handleDisconnect(errUnavailable)
		f.assertListCount(t, 0, 0)
		time.Sleep(time.Second)
		f.assertListCount(t, 1, 1)
	})
}

func TestFailedCallsCauseFewChecks(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.fake.handleCall = func(context.Context, upstream.Request) (*wire.Message, error) {
			return nil, errUnavailable
		}
		f.startSupervising(nil)
		for range 100 {
			_, _ = f.SendRequest(t.Context(), &mcp.Caller{}, &wire.Message{Method: wire.CallTool})
			time.Sleep(10 * time.Millisecond)
		}
		f.assertFailure(t, nil)
		f.assertListCount(t, 1, 3)
	})
}

func TestRelayedListFallsBackToTheCache(t *testing.T) {
	t.Parallel()
	errInvalidList := apperror.New(apperror.ProtocolError, apperror.StageCatalog, "invalid list")
	for _, test := range []struct {
		failure           *apperror.Error
		expectedItemCount int
		expectsError      bool
	}{
		{failure: errUnavailable, expectedItemCount: 1},
		{failure: errLoginRequired},
		{failure: errInvalidList, expectsError: true},
	} {
		t.Run(test.failure.Message, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				f.cache.SetList(wire.Tools, serverTools)
				f.fake.failure.Store(test.failure)
				listing, err := f.relayTools(t)
				if len(listing.Items) != test.expectedItemCount || (err != nil) != test.expectsError {
					t.Errorf("the result is %s, %v; expected %+v", listing.Items, err, test)
				}
				f.assertFailure(t, test.failure)
				_, err = f.ListItems(t.Context(), &mcp.Caller{}, mcp.ListRequest{List: wire.Tools})
				if !errors.Is(err, test.failure.Code) {
					t.Errorf("a direct list returned %v, expected %v", err, test.failure)
				}
			})
		})
	}
}

func TestSlowListIsReplacedByTheCache(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.cache.SetList(wire.Tools, serverTools)
		f.fake.handleCall = func(ctx context.Context, _ upstream.Request) (*wire.Message, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		startTime := time.Now()
		listing, err := f.relayTools(t)
		if err != nil || len(listing.Items) != 1 || time.Since(startTime) != fallbackTimeout {
			t.Errorf("the result is %s, %v after %v; expected the cache", listing.Items, err, time.Since(startTime))
		}
	})
}

func TestListOfThePreviousLoginIsNotCached(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.isLoginChanged.Store(true)
		f.fake.onFetch = func() { f.ReloadLogin(t.Context()) }
		f.CheckHealth(t.Context())
		if f.cache.HasList(wire.Tools) {
			t.Error("the list was cached")
		}
	})
}

func TestBurstOfListChangedCausesAtMostTwoFetches(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		handler, changed := connectionHandler{f.Supervisor}, &wire.Message{Method: wire.Tools.GetChangedMethod()}
		handler.HandleNotification(changed) // passed on, because the list is not watched yet
		if _, err := f.relayTools(t); err != nil {
			t.Fatal(err)
		}
		burstEnded := make(chan struct{})
		f.fake.onFetch = func() { <-burstEnded }
		for range 100 {
			handler.HandleNotification(changed)
		}
		close(burstEnded)
		f.assertListCount(t, 1, 2)
		if len(f.notifications) != 1 {
			t.Errorf("the notifications are %q, expected only the first", f.notifications)
		}
	})
}

// A progressRecorder keeps the params of the notifications that it receives.
type progressRecorder struct {
	mcp.Handler
	params []string
}

func (r *progressRecorder) HandleNotification(notification *wire.Message) {
	r.params = append(r.params, string(notification.Params.EncodeJSON()))
}

func TestEqualProgressTokensStayWithTheirCallers(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		sent, respond := make(chan upstream.Request), make(chan struct{})
		f.fake.handleCall = func(_ context.Context, request upstream.Request) (*wire.Message, error) {
			sent <- request
			<-respond
			return wire.NewResultResponse(nil), nil
		}
		call := (&wire.Message{Method: wire.CallTool}).WithMeta(wire.NewObject(progressTokenKey, wire.Raw("1")))
		var calls sync.WaitGroup
		var sentTokens []string
		for i := range 2 {
			recorder := &progressRecorder{}
			caller := &mcp.Caller{Handler: recorder, ProgressToken: wire.Raw("1")}
			calls.Go(func() { _, _ = f.SendRequest(t.Context(), caller, call) })
			request := <-sent
			token := request.GetMeta().Get(progressTokenKey)
			sentTokens = append(sentTokens, string(token))
			params := wire.NewObject(progressTokenKey, token).With("progress", wire.MustMarshal(i))
			request.Handler.HandleNotification(&wire.Message{Method: wire.Progress, Params: params})
			expected := []string{fmt.Sprintf(`{"progressToken":1,"progress":%d}`, i)}
			if !slices.Equal(recorder.params, expected) {
				t.Errorf("caller %d received %q, expected %q", i, recorder.params, expected)
			}
		}
		close(respond)
		calls.Wait()
		if sentTokens[0] != "1" || sentTokens[1] == "1" || len(f.progressTokens.inUse) > 0 {
			t.Errorf("the server received the tokens %q, and %v are still in use", sentTokens, f.progressTokens.inUse)
		}
	})
}
