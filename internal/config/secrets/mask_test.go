package secrets

import (
	"slices"
	"strings"
	"testing"
)

func TestMaskingWriterMasksValuesAtEveryChunkSize(t *testing.T) {
	t.Parallel()
	const input = "hunter2 hunter2-long 1 /usr/bin\nline1\nline2 argument-value hunt"
	const expected = "... ... 1 /usr/bin\n... ... hunt"
	values := ListCredentials(
		[]string{"PASSWORD=hunter2", "TOKEN=hunter2-long", "PIN=1", "PATH=/usr/bin", "SECRET=line1\nline2"},
		[]string{"--api-key", "argument-value"})
	for chunkSize := 1; chunkSize <= len(input); chunkSize++ {
		var output strings.Builder
		writer := NewMaskingWriter(&output, values)
		for chunk := range slices.Chunk([]byte(input), chunkSize) {
			if _, err := writer.Write(chunk); err != nil {
				t.Fatal(err)
			}
		}
		if err := writer.Flush(); err != nil || output.String() != expected {
			t.Errorf("chunk size %d: output %q, error %v; expected %q", chunkSize, output.String(), err, expected)
		}
	}
}
