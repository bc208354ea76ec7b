package oauth

import (
	"fmt"
	"html"
	"net/http"
)

const pageHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s</title>
<style>
:root { color-scheme: light dark }
body { font: 1.1rem/1.5 system-ui, sans-serif; max-width: 34rem; margin: 20vh auto 0; padding: 0 1.5rem }
h1 { font-size: 1.6rem; line-height: 1.25 }
footer { margin-top: 2.5rem; font-size: .9rem; opacity: .65 }
</style>
<h1>%[1]s</h1>
`

// WritePage writes the HTML response to the browser's redirect, with headline and paragraphs escaped. The
// page loads no resources, so the authorization code in its URL cannot leak.
func WritePage(w http.ResponseWriter, status int, headline string, paragraphs ...string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	fmt.Fprintf(w, pageHead, html.EscapeString(headline))
	for _, paragraph := range paragraphs {
		fmt.Fprintf(w, "<p>%s</p>\n", html.EscapeString(paragraph))
	}
	fmt.Fprintln(w, "<footer>mcp-connect</footer>")
}
