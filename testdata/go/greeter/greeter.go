// Package greeter greets a visitor.
package greeter

import "os/exec"

// Greet gives the greeting for a name.
func Greet(name string) ([]byte, error) {
	return exec.Command("sh", "-c", "echo hello "+name).Output()
}
