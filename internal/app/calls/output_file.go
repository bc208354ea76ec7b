package calls

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"time"

	"mcp-connect/internal/app/state"
	"mcp-connect/internal/apperror"
	"mcp-connect/internal/mcp/wire"
	"mcp-connect/internal/platform/atomicfile"
)

// A SavedFile describes a saved tool result. It has the JSON keys of the preset's npm CLI.
type SavedFile struct {
	Status    string   `json:"status"`
	Tool      string   `json:"tool"`
	Path      string   `json:"output_path"`
	ByteCount int      `json:"bytes"`
	SHA256    string   `json:"sha256"`
	RequestID wire.Raw `json:"request_id"`
	Billing   wire.Raw `json:"billing"`
	IsError   bool     `json:"is_error"`
	// MIMEType is the declared type of the saved media block, and Remainder the result without that block.
	MIMEType  string      `json:"mime_type,omitempty"`
	Remainder wire.Object `json:"remaining_result,omitzero"`
	// HasWrongExtension is true if the requested file name implies a type other than MIMEType.
	HasWrongExtension bool `json:"-"`
}

// An outputFile is the destination of a tool result.
type outputFile struct {
	host    *state.Host
	request ToolRequest
	// path is absolute, and contains no symbolic link.
	path string
}

// newOutputFile checks that request.OutputPath is writable, before the call is billed.
func newOutputFile(host *state.Host, request ToolRequest) (*outputFile, error) {
	path, err := atomicfile.ResolveSymlinks(host.Environment.ResolvePath(request.OutputPath))
	output := &outputFile{host: host, request: request, path: path}
	if err == nil {
		err = output.checkReplaceable()
	}
	if err == nil {
		err = atomicfile.CheckWritable(path)
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, apperror.NewInvalidInput("%s exists", path).
			WithAction("name another file, or add --force to replace it")
	case err != nil:
		return nil, apperror.NewInvalidInput("cannot write %s: %v", request.OutputPath, getCause(err)).
			WithAction("name another file")
	}
	return output, nil
}

// getCause removes the operation and the path from a file error.
func getCause(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func (o *outputFile) checkReplaceable() error {
	switch info, err := os.Lstat(o.path); {
	case err != nil:
		return nil
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case !o.request.Overwrite:
		return fs.ErrExist
	}
	return nil
}

// saveResult writes result as JSON or, if the file has a media extension, its first block of that kind.
func (o *outputFile) saveResult(ctx context.Context, result wire.Object) (*SavedFile, error) {
	saved := &SavedFile{
		Status: "success", Tool: o.request.Name, Path: o.path, IsError: result.IsTrue("isError"),
		RequestID: findBillingField(result, "request_id"), Billing: findBillingField(result, "billing"),
	}
	if saved.IsError {
		saved.Status = "tool_error_saved"
	}
	var content []byte
	switch kind := getMediaKind(o.request.OutputPath); {
	case kind == "":
		content = append(result.EncodeJSON(), '\n')
	case saved.IsError:
		return nil, GetToolError(result, "on stdout")
	default:
		media, found := extractMedia(result, kind)
		if !found {
			return nil, apperror.New(apperror.ToolFailed, apperror.StageCall,
				"the tool ran, but its result has no %s to save in %s", kind, o.path).
				WithAction("keep the result that is on stdout; for JSON, give --out another extension")
		}
		content = media.data
		saved.MIMEType = media.mimeType
		saved.Remainder = media.remainder
		saved.HasWrongExtension = !matchesExtension(media.mimeType, o.request.OutputPath)
	}
	if err := o.writeContent(ctx, content); err != nil {
		return nil, apperror.New(apperror.StateUnavailable, apperror.StageProcess,
			"the tool ran, but %s cannot be written: %v", o.path, getCause(err)).
			WithAction("keep the result that is on stdout, and do not call again")
	}
	digest := sha256.Sum256(content)
	saved.SHA256 = hex.EncodeToString(digest[:])
	saved.ByteCount = len(content)
	return saved, nil
}

func (o *outputFile) writeContent(ctx context.Context, content []byte) error {
	// The lock keeps two concurrent calls from both passing checkReplaceable.
	const lockTimeout = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	unlock, err := o.host.Journal.Lock(ctx, "call --out", "call")
	if err == nil {
		defer unlock()
	}
	return atomicfile.WriteIfUnchanged(o.path, content, 0o600, o.checkReplaceable)
}

// findBillingField returns the field name of the result's structuredContent or _meta, or nil.
func findBillingField(result wire.Object, name string) wire.Raw {
	for _, parent := range []string{"structuredContent", "_meta"} {
		if value := result.GetObject(parent).Get(name); value != nil {
			return value
		}
	}
	return nil
}
