package qrcode

import (
	"slices"
	"strings"
	"testing"

	"rsc.io/qr"
)

func TestRenderTextDrawsEveryModule(t *testing.T) {
	const uri = "https://example.com/verify?user_code=7GQ2-KD4X"
	code, err := qr.Encode(uri, qr.L)
	if err != nil {
		t.Fatal(err)
	}
	text, err := RenderText(uri, false)
	if err != nil {
		t.Fatal(err)
	}
	rows := slices.Collect(strings.Lines(text))
	for y := range code.Size + 2*quietZoneWidth {
		for x := range code.Size + 2*quietZoneWidth {
			isLight := strings.ContainsRune([]string{"█▀", "█▄"}[y%2], []rune(rows[y/2])[x])
			if isLight == code.Black(x-quietZoneWidth, y-quietZoneWidth) {
				t.Fatalf("the module at %d, %d is wrong in\n%s", x, y, text)
			}
		}
	}
}
