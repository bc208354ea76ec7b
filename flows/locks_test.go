package flows_test

import "testing"

func TestConfigLockFollowsSubjectLock(t *testing.T) {
	f := setUpFixture(t)
	f.AcquireConfigLock = func(*job) (func(), error) {
		if !f.journal.IsLocked(subject.Name) {
			t.Error("AcquireConfigLock was called without the subject's lock")
		}
		return nil, errStep
	}
	_, err := f.runWithHooks(nil)
	assertError(t, err, errStep)
	f.assertEffects()
	if f.journal.IsLocked(subject.Name) {
		t.Error("the subject's lock is still held after the request")
	}
}

func TestRequestHoldsLockOfUnfinishedRun(t *testing.T) {
	f := setUpFixture(t)
	interrupted := f.killAt("b")
	relocatedSubject := subject
	relocatedSubject.Lock = "other"
	_, err := f.Run(t.Context(), f.journal, relocatedSubject, &job{hooks: hooks{"c": func() error {
		for _, name := range []string{interrupted.Lock, "other"} {
			if !f.journal.IsLocked(name) {
				t.Errorf("the lock %s is not held during a step", name)
			}
		}
		return nil
	}}})
	assertError(t, err, nil)
	f.assertEffects("a", "b", "b", "c")
}
