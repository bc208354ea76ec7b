package batchfile

import (
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/upstream"
	"mcp-connect/internal/mcp/wire"
)

// A Status is the outcome of a call.
type Status string

// The statuses. Only the first three are ever written.
const (
	OK      Status = "ok"
	Failed  Status = "error"
	Unknown Status = apperror.OutcomeUnknown
	NotRun  Status = "not_run"
)

// A Result is the server's response to a call, or the error that prevented one.
type Result struct {
	Call
	Response wire.Object
	Err      error
}

// NewInterruptedResult returns the Result of a call that was in flight when its process exited.
func NewInterruptedResult(call Call) Result {
	return Result{Call: call, Err: apperror.New(
		apperror.Cancelled, apperror.StageCall, "the batch was interrupted before this call's response arrived",
	).
		WithUnknownOutcome()}
}

// GetStatus classifies r. A call that did not run is Failed only if the request itself is invalid, so that a
// retry would fail too.
func (r Result) GetStatus() Status {
	switch {
	case r.Err == nil && !r.Response.IsTrue("isError"):
		return OK
	case r.Err == nil, errors.Is(r.Err, apperror.ToolFailed):
		return Failed
	case apperror.FromError(r.Err).Outcome == apperror.OutcomeUnknown:
		return Unknown
	case apperror.FromError(r.Err).Stage == apperror.StageCall && isInvalidRequest(r.Err):
		return Failed
	}
	return NotRun
}

func isInvalidRequest(err error) bool {
	statusErr, ok := errors.AsType[*upstream.StatusError](err)
	return errors.Is(err, apperror.LimitExceeded) ||
		ok &&
			slices.Contains(
				[]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity},
				statusErr.Status,
			)
}

// encodeLine returns r's line of the results file, with the server's JSON unmodified.
func (r Result) encodeLine() []byte {
	var line wire.Object
	if r.ID != nil {
		line = line.With("id", r.ID)
	}
	line = line.With("line", strconv.AppendInt(nil, int64(r.Line), 10)).With("tool", wire.EncodeString(r.Tool)).With(
		"status", wire.EncodeString(string(r.GetStatus())),
	)
	if r.Err == nil {
		line = line.With("result", r.Response.EncodeJSON())
	} else {
		line = line.With("error", wire.MustMarshal(apperror.FromError(r.Err)))
	}
	if rpcErr, ok := errors.AsType[*jsonrpc.Error](r.Err); ok {
		line = line.With("server_error", wire.MustMarshal(rpcErr))
	}
	return append(line.EncodeJSON(), '\n')
}

// decodeResultLine returns the input line number and the status from a line of the results file.
func decodeResultLine(text []byte) (line int, status Status, ok bool) {
	object, _ := wire.ParseObject(text) // invalid JSON has no "line" key
	lineNumber, err := strconv.ParseUint(string(object.Get("line")), 10, 31)
	status = Status(object.GetString("status"))
	return int(lineNumber), status, err == nil && (status == OK || status == Failed || status == Unknown)
}

// Counts has the number of results with each status.
type Counts struct {
	OK      int `json:"ok"`
	Failed  int `json:"failed"`
	Unknown int `json:"unknown"`
}

// GetTotal is the number of results.
func (t Counts) GetTotal() int { return t.OK + t.Failed + t.Unknown }

func (t *Counts) countStatus(status Status) {
	switch status {
	case OK:
		t.OK++
	case Failed:
		t.Failed++
	case Unknown:
		t.Unknown++
	}
}
