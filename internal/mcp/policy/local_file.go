package policy

// ScanLocalFile returns the sensitive paths that a file read by this process resolves to. Unlike a
// path in the arguments, it is resolved against workingDirectory, even for a remote server.
func (s *Scanner) ScanLocalFile(workingDirectory, path string) []string {
	local := *s
	local.baseDirectories = []string{workingDirectory}
	return local.ScanURI(path)
}
