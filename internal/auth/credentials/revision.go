package credentials

import (
	"os"
	"strconv"
	"time"
)

// GetRevision returns a text that changes whenever key's value is written, or "" if
// key has no record. It reads file metadata only, never the keyring or the value.
func (v *Vault) GetRevision(key string) string {
	for _, records := range []recordDirectory{v.files, v.markers} {
		if info, err := os.Stat(records.getPath(key)); err == nil {
			return strconv.FormatInt(info.ModTime().UnixNano(), 10)
		}
	}
	return ""
}

// advanceRevision updates the modification time of key's marker, which a write to
// the keyring leaves unchanged. A failure must not fail that write.
func (v *Vault) advanceRevision(key string) {
	_ = os.Chtimes(v.markers.getPath(key), time.Time{}, time.Now())
}
