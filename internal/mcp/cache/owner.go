package cache

import (
	"os"

	"mcp-connect/internal/platform/atomicfile"
)

// An Owner identifies the credentials of the requests to a server. A server's
// responses may be private, so a Cache serves only those of its own Owner.
// No field holds a secret.
type Owner struct {
	// LoginID is empty if there is no login.
	LoginID string `json:"login_id,omitempty"`
	// SecretsRevision changes with any stored secret that the server's entry references.
	SecretsRevision string `json:"secrets_revision,omitempty"`
}

// UpdateOwner applies change to the cache's Owner. If that differs afterwards, the
// contents are replaced by what the file holds for the new Owner, if anything.
func (c *Cache) UpdateOwner(change func(*Owner)) {
	c.fileMutex.Lock()
	defer c.fileMutex.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.owner
	change(&c.owner)
	if c.owner != previous {
		c.loadFile()
	}
}

// A LoginIDFile is the path of a copy of an account's login ID. It lets a bridge
// open the right Owner's cache before it has read the keyring.
type LoginIDFile string

// ReadID returns the login ID, or "" if the file cannot be read.
func (f LoginIDFile) ReadID() string {
	data, _ := os.ReadFile(string(f))
	return string(data)
}

// WriteID stores id. After a failure, the next process that reads the login retries.
func (f LoginIDFile) WriteID(id string) {
	if id != f.ReadID() {
		_ = atomicfile.WriteWithoutSync(string(f), []byte(id), 0o600)
	}
}

// RemoveFile deletes the file and its temporary files.
func (f LoginIDFile) RemoveFile() { removeWithTempFiles(string(f)) }
