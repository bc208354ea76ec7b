package batchfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"mcp-connect/internal/platform/stabletext"
)

// A digestFormat is how calls are written to the hash. The journal stores the digest,
// so no format may change.
type digestFormat struct {
	missingID string
	unicode   stabletext.UnicodeVersion
}

var (
	currentFormat = digestFormat{missingID: "", unicode: stabletext.Unicode15}
	// go127Format is that of release 1.5.0 when it was built with Go 1.27.
	go127Format = digestFormat{missingID: "null", unicode: stabletext.Unicode17}
)

// MatchesDigest reports whether stored is a digest of these calls, from any release.
func (in *Input) MatchesDigest(stored string) bool {
	if stored == in.Digest {
		return true
	}
	digest, _, err := in.computeDigest(go127Format)
	return err == nil && digest == stored // the file was valid at Open, so an error means that it has changed
}

func (in *Input) computeDigest(format digestFormat) (digest string, callCount int, err error) {
	hash := sha256.New()
	for call, err := range in.ReadCalls() {
		if err != nil {
			return "", 0, err
		}
		callCount++
		id := cmp.Or(string(call.ID), format.missingID)
		fmt.Fprintf(hash, "%d %s %s %s\n", call.Line, id, format.unicode.QuoteString(call.Tool), []byte(call.Arguments))
	}
	return hex.EncodeToString(hash.Sum(nil)), callCount, nil
}
