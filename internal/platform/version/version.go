// Package version holds the release number.
package version

// Number is a constant in the source, so that it does not depend on build flags.
const Number = "1.6.0-dev"
