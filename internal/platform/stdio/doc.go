// Package stdio tunes the standard streams for throughput. It does not change their content.
package stdio
