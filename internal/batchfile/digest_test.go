package batchfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDigestsOfRelease150AreAccepted(t *testing.T) {
	t.Parallel()
	const (
		// U+1FAE9 is new in Unicode 16.
		calls = `{"tool":"echo"}` + "\n\n" + `{"id":"a","tool":"榴\"` + "\U0001FAE9" + `","arguments":{"n": 1.0}}` + "\n"

		go126Digest = "dc1205ad4a536034d1cad5899c7715e6b731b3da2be4e2556d93cf747d50befb"
		go127Digest = "9b93b822564525a9aaed1707ea017312c0f83569c1d2fd7b78e45c696366e948"
	)
	openCalls := func(text string) *Input {
		path := filepath.Join(t.TempDir(), "calls.jsonl")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		input, err := OpenInput(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(input.Close)
		return input
	}
	input, edited := openCalls(calls), openCalls("\n"+calls)
	if input.Digest != go126Digest {
		t.Errorf("digest = %s, expected %s", input.Digest, go126Digest)
	}
	for _, digest := range []string{go126Digest, go127Digest} {
		if !input.MatchesDigest(digest) || edited.MatchesDigest(digest) {
			t.Errorf("expected %s to match the original calls only", digest)
		}
	}
}
