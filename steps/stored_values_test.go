package steps

import "testing"

// An install receipt stores this digest, and uninstall compares it.
func TestTextDigestMatchesRelease150(t *testing.T) {
	t.Parallel()
	const expected = "ca3d163bab05538182722614"
	if digest := hashContent([]byte("{}\n")); digest != expected {
		t.Errorf("digest = %s, expected %s", digest, expected)
	}
}
