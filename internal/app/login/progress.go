package login

import (
	"context"
	"math"
	"path/filepath"
	"time"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/auth/qrcode"
	"mcp-connect/internal/platform/atomicfile"
)

// Progress is a login's state as the CLI prints it and the login tools return it.
type Progress struct {
	Status string `json:"status"` // authorization_pending, slow_down or success
	Server string `json:"server"`
	*PendingDetails
	*AuthorizationPrompt
	*Success
	Hint string `json:"next_action_hint"`
}

// PendingDetails describes a login that is still pending.
type PendingDetails struct {
	SessionID   string `json:"login_session_id"`
	ExpiresIn   int    `json:"expires_in"`
	PollAfter   int    `json:"poll_after_seconds"`
	PollCommand string `json:"poll_command,omitempty"`
	Stage       string `json:"authorization_stage,omitempty"`
	Reused      bool   `json:"reused_session,omitempty"`
}

// An AuthorizationPrompt is what the user needs in order to approve a login.
type AuthorizationPrompt struct {
	UserCode             string `json:"user_code,omitempty"`
	URI                  string `json:"verification_uri"`
	QRPath               string `json:"qr_code_path,omitempty"`
	QRType               string `json:"qr_code_mime_type,omitempty"`
	LatestQROnly         bool   `json:"latest_qr_only"`
	RequiresConfirmation bool   `json:"mobile_confirmation_required"`
	InBrowser            bool   `json:"-"`
	PNG                  []byte `json:"-"`
}

// Success describes a finished login.
type Success struct {
	Message   string `json:"message"`
	ToolCount int    `json:"tool_count"`
}

// GetProgress returns the state of the login as of the last poll.
func (l *Login) GetProgress() Progress {
	data := l.job.Data
	name := l.Server.Config.Name
	if l.IsDone() {
		return Progress{
			Status: "success", Server: name, Success: &Success{"Logged in to " + name + ".", data.ToolCount},
			Hint: "The server's tools are ready. If they do not appear, refresh the tool list or reconnect.",
		}
	}
	progress := Progress{
		Status: "authorization_pending", Server: name,
		PendingDetails: &PendingDetails{
			SessionID: data.Session, Stage: data.Stage, Reused: l.Reused,
			ExpiresIn:   roundUpToSeconds(time.Until(data.ExpiresAt)),
			PollAfter:   max(1, roundUpToSeconds(min(data.Interval, time.Until(l.run.Deadline)))),
			PollCommand: l.Server.Host.FormatCommand("login", "poll", "--session", data.Session, "--json"),
		},
		Hint: "Wait poll_after_seconds and poll, until the status is success. Do not wait for the user to reply.",
	}
	if data.SlowDown {
		progress.Status = "slow_down"
	}
	return progress
}

// PreparePrompt is GetProgress with the AuthorizationPrompt. It writes the QR code to an owner-only file.
func (l *Login) PreparePrompt(ctx context.Context) (Progress, error) {
	progress := l.GetProgress()
	if l.IsDone() {
		return progress, nil
	}
	attempt, err := l.Server.Slots.Pending.LoadValue(ctx)
	if err != nil || attempt == nil || attempt.URI == "" {
		return progress, err
	}
	progress.AuthorizationPrompt = &AuthorizationPrompt{
		UserCode: attempt.UserCode, URI: attempt.URI, LatestQROnly: true,
	}
	progress.InBrowser = attempt.Browser != nil
	if progress.InBrowser { // no QR code, because a phone cannot reach the callback server
		progress.Hint = "Have the user open verification_uri in a browser. " + progress.Hint +
			" If the browser is on another machine and ends on a page that does not load," +
			" the user pastes that page's address into `" +
			l.Server.Host.FormatCommand("login", "poll", "--session", attempt.SessionID, "--redirect-url", "-") + "`."
		return progress, nil
	}
	progress.Hint = "Show the user the QR code or verification_uri. " + progress.Hint
	if progress.PNG, err = qrcode.RenderPNG(attempt.URI); err != nil {
		return progress, apperror.New(apperror.LoginFailed, apperror.StageLogin,
			"the login address is too long for a QR code").WithAction("report this to the server's authors")
	}
	fileName := progress.Server + "-login-" + attempt.SessionID + ".png"
	progress.QRPath = filepath.Join(l.Server.GetQRDirectory(), fileName)
	progress.QRType = "image/png"
	if err := atomicfile.WriteWithoutSync(progress.QRPath, progress.PNG, 0o600); err != nil {
		return progress, apperror.New(apperror.StateUnavailable, apperror.StageLogin,
			"cannot write the QR code: %v", err).
			WithAction("check the state directory's permissions and free space")
	}
	return progress, nil
}

func roundUpToSeconds(duration time.Duration) int { return int(math.Ceil(max(0, duration.Seconds()))) }
