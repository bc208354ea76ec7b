package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestResolveSymlinksReportsCycleThroughMissingDirectory(t *testing.T) {
	t.Parallel()
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(filepath.FromSlash("missing/../link"), link); err != nil {
		t.Skipf("cannot create a symbolic link: %v", err)
	}
	if actual, err := ResolveSymlinks(link); err == nil {
		t.Errorf("actual %q, expected an error", actual)
	}
}
