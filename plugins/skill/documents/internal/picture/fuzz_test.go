package picture

import (
	"testing"
)

func FuzzOrientation(f *testing.F) {
	f.Add([]byte("Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, format := range []string{"jpeg", "png", "webp", "tiff"} {
			if o := orientationOf(file, format); o < 1 || o > 8 {
				t.Fatalf("as %s, got %d", format, o)
			}
		}
	})
}
