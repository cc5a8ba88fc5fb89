package regression

import (
	"runtime/debug"
	"strings"
	"testing"

	"example.invalid/constraint"
)

func TestDeepBracketsFitTheStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(4 << 20))
	if _, err := constraint.Parse("//go:build " + strings.Repeat("(", 50000) + "a" + strings.Repeat(")", 50000)); err == nil {
		t.Fatal("expected an error")
	}
}
