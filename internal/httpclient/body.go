package httpclient

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

var errReplay = errors.New("the request may have been received already")

// PreventReplay returns a copy of req with ctx and body that the transport cannot resend. After
// some stream errors the HTTP/2 client would otherwise replay even a POST. Redirects still work.
// wasSent reports whether the peer may have received the request.
func PreventReplay(ctx context.Context, req *http.Request, body []byte) (_ *http.Request, wasSent func() bool) {
	var wroteHeaders, awaitingResponse atomic.Bool
	req = req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders: func() {
			wroteHeaders.Store(true)
			awaitingResponse.Store(true)
		},
		GotFirstResponseByte: func() { awaitingResponse.Store(false) },
	}))
	if len(body) > 0 {
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		req.GetBody = func() (io.ReadCloser, error) {
			if awaitingResponse.Load() {
				return nil, errReplay
			}
			return io.NopCloser(bytes.NewReader(body)), nil
		}
	}
	return req, wroteHeaders.Load
}
