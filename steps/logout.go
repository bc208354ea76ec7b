package steps

import (
	"cmp"
	"context"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth"
)

// Logout revokes a login and then deletes its credentials.
type Logout struct {
	Account
	Data AccountData

	// Force deletes the credentials even if they cannot be revoked.
	Force bool
	// EvictCache deletes the cached responses of the server.
	EvictCache func()
	// RevocationError is set if the logout continued although a grant was not revoked.
	RevocationError error
}

// Record returns the data to journal.
func (l *Logout) Record() any { return &l.Data }

// RevokeGrants revokes a pending login, the active grant and the replaced grants. A replaced grant
// that cannot be revoked does not fail the logout.
func (l *Logout) RevokeGrants(ctx context.Context) (Event, error) {
	if err := l.discardPending(ctx); err != nil && !l.Force {
		return "", err
	}
	activeErr := l.revokeSlot(ctx, l.Active)
	if activeErr != nil && !l.Force {
		cause := apperror.FromError(activeErr)
		return "", apperror.New(cause.Code, cause.Stage, "cannot revoke the login, so it is kept: %v", cause).
			WithAction("try again, or add --force to clear it from this machine anyway").WithCause(activeErr)
	}
	replacedErr := l.revokeReplacedGrants(ctx)
	if replacedErr != nil && !l.Force {
		cause := apperror.FromError(replacedErr)
		replacedErr = apperror.New(cause.Code, cause.Stage,
			"an earlier login is kept, for the next logout to revoke or for --force to delete: %v", cause)
	}
	l.RevocationError = cmp.Or(activeErr, replacedErr)
	return Done, nil
}

// revokeReplacedGrants deletes each replaced credential that it revokes or, with Force, every one. It
// continues after an error, and returns the first.
func (l *Logout) revokeReplacedGrants(ctx context.Context) error {
	slots, firstErr := l.ListReplacedSlots()
	for _, slot := range slots {
		err := l.revokeSlot(ctx, slot)
		firstErr = cmp.Or(firstErr, err)
		if err == nil || l.Force {
			_ = slot.DeleteValue(ctx) // if this fails, the next logout finds the slot again
		}
	}
	return firstErr
}

func (l *Logout) revokeSlot(ctx context.Context, slot auth.Slot[auth.Credential]) error {
	credential, err := slot.LoadValue(ctx)
	if err != nil {
		return err
	}
	return l.revokeGrant(ctx, credential)
}

// ClearCredentials deletes the active credential and the cache.
func (l *Logout) ClearCredentials(ctx context.Context) (Event, error) {
	if err := l.Active.DeleteValue(ctx); err != nil {
		return "", err
	}
	l.EvictCache()
	l.NotifyChange(ctx)
	return Done, nil
}
