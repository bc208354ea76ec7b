package credentials

import (
	"os"
	"strings"
	"testing"
)

func TestEntryNamesMatchRelease150(t *testing.T) {
	t.Parallel()
	if name := encodeFileName("secret/key"); name != "ONSWG4TFOQXWWZLZ" {
		t.Errorf("file name = %s", name)
	}
	for key, expected := range map[string]string{
		"secret/a b@$&+=:;,?*榴":            "secret/a%20b@$&+=:;,%3F%2A%E6%A6%B4@ID",
		"login/" + strings.Repeat("x", 70): "login/" + strings.Repeat("x", 58) + "@ID",
	} {
		if account := new(keyringClient).newEntry(key, marker{ID: "ID"}).account; account != expected {
			t.Errorf("keyring account of %q = %s, expected %s", key, account, expected)
		}
	}
}

// On a full disk a rotated token can be saved only in the blocks that its file has.
func TestLongerSecretFitsInItsFile(t *testing.T) {
	t.Parallel()
	directory := recordDirectory(t.TempDir())
	readSize := func() int64 {
		info, err := os.Stat(directory.getPath("login"))
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	if err := directory.writeRecord("login", secretRecord{currentFormat, make([]byte, 3000)}); err != nil {
		t.Fatal(err)
	}
	size := readSize()
	longer := `{"version":1,"value":"` + strings.Repeat("A", 12000) + `"}`
	if err := directory.overwriteInPlace("login", []byte(longer)); err != nil {
		t.Fatal(err)
	}
	var stored secretRecord
	if err := directory.readRecord("login", &stored); err != nil || len(stored.Value) != 9000 || readSize() != size {
		t.Errorf("read %d bytes (%v) from a file of %d; expected 9000 from %d", len(stored.Value), err, readSize(),
			size)
	}
}
