package journal

import "os"

// unlockFile does nothing, because Windows releases a lock when its handle closes.
func unlockFile(*os.File) {}
