package skills

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A changed fingerprint would make an installed skill look edited. The expected values
// were computed by 1.5.0, built with Go 1.26.
func TestDigestsMatchRelease150(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	bundle := Bundle{isDirectory: map[string]bool{}}
	for _, name := range []string{"SKILL.md", "榴.md", "\U0001FAE9.md"} { // U+1FAE9 is new in Unicode 16
		if err := os.WriteFile(filepath.Join(directory, name), []byte("text"), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := bundle.addEntry(name, 0o600, strings.NewReader("text")); err != nil {
			t.Fatal(err)
		}
	}
	const (
		expectedFingerprint = "sha256:d36f8fb61c788b6ca0963233c97c9a40bc6b29e4bacd53877ebbdd74c33a66a1"
		expectedDigest      = "sha256:2c8eea8c8713c7c3aba93cbbddb02cd3eb57717d32a5b21252d0aff3fc81d12b"
	)
	if fingerprint, err := Directory(directory).ComputeFingerprint(); fingerprint != expectedFingerprint {
		t.Errorf("fingerprint = %s, %v; expected %s", fingerprint, err, expectedFingerprint)
	}
	if digest := bundle.computeContentDigest(); digest != expectedDigest {
		t.Errorf("content digest = %s, expected %s", digest, expectedDigest)
	}
}
