// Package qrcode renders a URI as a QR code.
package qrcode

import (
	"strings"

	"rsc.io/qr"
)

const (
	pngWidth       = 480
	quietZoneWidth = 2 // in modules, for terminal output
)

// RenderPNG encodes text as a PNG image about pngWidth pixels wide.
func RenderPNG(text string) ([]byte, error) {
	code, err := qr.Encode(text, qr.M)
	if err != nil {
		return nil, err
	}
	const border = 8 // modules that the library adds
	code.Scale = max(1, pngWidth/(code.Size+border))
	return code.PNG(), nil
}

// RenderText encodes text in block characters, two modules per cell. With useColor the code is black on
// white in any terminal theme; without it, the code requires a dark background.
func RenderText(text string, useColor bool) (string, error) {
	code, err := qr.Encode(text, qr.L)
	if err != nil {
		return "", err
	}
	start, end := "", "\n"
	if useColor {
		start, end = "\x1b[97;40m", "\x1b[0m\n"
	}
	cells := map[[2]bool]string{{false, false}: "█", {false, true}: "▀", {true, false}: "▄", {true, true}: " "}
	var output strings.Builder
	for y := -quietZoneWidth; y < code.Size+quietZoneWidth; y += 2 {
		output.WriteString(start)
		for x := -quietZoneWidth; x < code.Size+quietZoneWidth; x++ {
			output.WriteString(cells[[2]bool{code.Black(x, y), code.Black(x, y+1)}])
		}
		output.WriteString(end)
	}
	return output.String(), nil
}
