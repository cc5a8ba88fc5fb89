package pages

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRead(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"welcome", "notes.txt"} {
		t.Run(name, func(t *testing.T) {
			os.WriteFile(filepath.Join(root, name), []byte("hello"), 0o600)
			if text, err := Read(root, name); text != "hello" {
				t.Fatalf("Read gives %q, %v", text, err)
			}
		})
	}
}
