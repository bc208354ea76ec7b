package config

// FormatFlags returns the command-line flags that reproduce s, without the SERVER argument.
func (s Selector) FormatFlags() (flags []string) {
	if s.URL != "" {
		flags = append(flags, "--url", s.URL)
	}
	if s.AuthURL != "" {
		flags = append(flags, "--auth-url", s.AuthURL)
	}
	if s.AllowLocalhost {
		flags = append(flags, "--allow-localhost")
	}
	if s.AllowHTTP {
		flags = append(flags, "--allow-http")
	}
	return flags
}
