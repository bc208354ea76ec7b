package upstream

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"sync"

	"mcp-connect/internal/config/secrets"
)

// maxRecordedCookieCount bounds cookieRecorder.values. A server may set a new value in each response.
const maxRecordedCookieCount = 64

// A cookieRecorder holds the values of a Conn's cookies, to mask them in the server's text.
type cookieRecorder struct {
	mu     sync.Mutex
	values []string // least recently used first
}

// newJar returns an empty cookie jar whose cookies r records.
func (r *cookieRecorder) newJar() http.CookieJar {
	jar, _ := cookiejar.New(nil) // it returns no error
	return recordingJar{jar: jar, recorder: r}
}

func (r *cookieRecorder) recordCookies(cookies []*http.Cookie) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, cookie := range cookies {
		if len(cookie.Value) >= secrets.MinCookieLength {
			r.values = slices.DeleteFunc(r.values, func(value string) bool { return value == cookie.Value })
			r.values = append(r.values, cookie.Value)
		}
	}
	r.values = r.values[max(0, len(r.values)-maxRecordedCookieCount):]
}

func (r *cookieRecorder) listValues() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.values)
}

// A recordingJar is an http.CookieJar that records each cookie that it stores or returns.
type recordingJar struct {
	jar      http.CookieJar
	recorder *cookieRecorder
}

func (j recordingJar) SetCookies(address *url.URL, cookies []*http.Cookie) {
	j.recorder.recordCookies(cookies)
	j.jar.SetCookies(address, cookies)
}

func (j recordingJar) Cookies(address *url.URL) []*http.Cookie {
	cookies := j.jar.Cookies(address)
	j.recorder.recordCookies(cookies)
	return cookies
}
