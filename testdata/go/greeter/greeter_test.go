package greeter

import "testing"

func TestGreet(t *testing.T) {
	if text, err := Greet("Ada"); string(text) != "hello Ada\n" {
		t.Fatalf("Greet gives %q, %v", text, err)
	}
}
