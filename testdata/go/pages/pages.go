// Package pages reads the pages of a handbook.
package pages

import (
	"os"
	"path/filepath"
)

// Read gives the text of the page that a visitor names.
func Read(root, name string) (string, error) {
	path := filepath.Join(root, name)
	text, err := os.ReadFile(path)
	return string(text), err
}
