package cache

import (
	"os"
	"path/filepath"
	"testing"

	"mcp-connect/internal/mcp/wire"
)

func TestCacheRoundTripsAndIgnoresTruncatedLists(t *testing.T) {
	const item = `{"name":"a b","n":12345678901234567890}`
	path := filepath.Join(t.TempDir(), "cache")
	c := Open(path, Owner{})
	c.UpdateSummary(func(s *Summary) { s.UsesLogin = true })
	c.SetList(wire.Tools, []wire.Raw{wire.Raw(item)})
	c.Save()
	c = Open(path, Owner{})
	if !c.GetSummary().UsesLogin || string(wire.EncodeArray(c.GetList(wire.Tools))) != "["+item+"]" {
		t.Fatalf("actual %+v and %s", c.GetSummary(), c.GetList(wire.Tools))
	}

	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for size := range len(data) - len("\n") {
		if err := os.WriteFile(path, data[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		if c := Open(path, Owner{}); c.HasList(wire.Tools) || c.GetList(wire.Tools) != nil {
			t.Fatalf("the truncated file %q was loaded as a list", data[:size])
		}
	}
}

func TestClearedCacheIsNotSavedAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache")
	c := Open(path, Owner{})
	c.SetList(wire.Tools, nil)
	c.Save()
	c.SetList(wire.Tools, []wire.Raw{wire.Raw(`{}`)})
	c.Clear()
	c.Save()
	if c.HasList(wire.Tools) || Open(path, Owner{}).HasList(wire.Tools) {
		t.Error("the list is cached after Clear")
	}
}
