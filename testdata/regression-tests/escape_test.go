package pages

import (
	"os"
	"path/filepath"
	"testing"
)

func TestStaysInsideRoot(t *testing.T) {
	outside := t.TempDir()
	root := filepath.Join(outside, "pages")
	os.Mkdir(root, 0o700)
	os.WriteFile(filepath.Join(outside, "private"), []byte("private"), 0o600)
	if text, _ := Read(root, "../private"); text == "private" {
		t.Fatal("a file outside the root was read")
	}
}
