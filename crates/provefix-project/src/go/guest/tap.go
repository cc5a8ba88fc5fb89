// Package provefixtap is what the hooks in a watched build call. It notes facts on file descriptor 9, and decides
// nothing. It keeps to the oldest Go, since it is built as a part of the project's module.
package provefixtap

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

const (
	mostNotes     = 400
	largestInput  = 1 << 18
	longestResult = 4096
	places        = 1 << 16
)

var (
	watch           = os.Getenv("PROVEFIX_WATCH")
	mutant, _       = strconv.Atoi(os.Getenv("PROVEFIX_MUTANT"))
	old, noSwap     = os.ReadFile(os.Getenv("PROVEFIX_SWAP") + ".old")
	replacement, _  = os.ReadFile(os.Getenv("PROVEFIX_SWAP") + ".new")
	seen            [places]uintptr
	notes, folders  int32
	idle            int32
	started, listed sync.Once
	swapped         sync.Once
)

// Mutant gives the number of the mutant to run.
func Mutant() int { return mutant }

// Hit notes a place the first time that it runs.
func Hit(place string) {
	address := *(*uintptr)(unsafe.Pointer(&place))
	for step := uintptr(0); step < places; step++ {
		slot := &seen[(address/8+step)%places]
		if atomic.LoadUintptr(slot) == address {
			return
		} else if atomic.CompareAndSwapUintptr(slot, 0, address) {
			break
		}
	}
	if watch != "" {
		syscall.Write(9, []byte(place))
	}
}

func note(format string, values ...interface{}) {
	if watch == "calls" && (atomic.AddInt32(&notes, 1) < mostNotes || format == "S") {
		syscall.Write(9, []byte(fmt.Sprintf(format+"\n", values...)))
	}
}

// Start says that a test has begun. What runs before is the package's own start.
func Start() {
	if watch == "calls" {
		started.Do(func() { atomic.StoreInt32(&idle, 1) })
	}
}

// Folder gives a folder that has the same name in every run, in place of one that has not.
func Folder(own string) string {
	folder := filepath.Join(os.TempDir(), "test", strconv.Itoa(int(atomic.AddInt32(&folders, 1))))
	if watch != "calls" || os.MkdirAll(folder, 0777) != nil {
		return own
	}
	return folder
}

// Enter tells whether the caller is the first function of the project that a test has entered.
func Enter() bool {
	if atomic.LoadInt32(&idle) == 0 || atomic.LoadInt32(&notes) > mostNotes && noSwap != nil || !atomic.CompareAndSwapInt32(&idle, 1, 0) {
		return false
	}
	listed.Do(func() {
		count := 0
		filepath.Walk(filepath.Join(os.TempDir(), "test"), func(path string, info os.FileInfo, err error) error {
			if err == nil && info.IsDir() && count < 16 {
				count++
				note("D %x", path)
			}
			return nil
		})
	})
	return true
}

// Leave notes how a function that Enter chose ends. A deferred function has to call it.
func Leave(name string, results ...interface{}) {
	defer atomic.StoreInt32(&idle, 1)
	if caller, _, _, _ := runtime.Caller(2); runtime.FuncForPC(caller).Name() == "runtime.gopanic" {
		note("P %s", name)
		return
	}
	line := ""
	for _, result := range results {
		if err, isError := result.(error); isError {
			note("E %s %x", name, fmt.Sprint(err))
			return
		}
		var shown bytes.Buffer
		show(&shown, reflect.ValueOf(result), 0)
		line += fmt.Sprintf(" %.*x", longestResult, shown.Bytes())
	}
	note("R %s%s", name, line)
}

// show writes the parts of a value that are public, and the same in every run.
func show(into *bytes.Buffer, value reflect.Value, depth int) {
	switch kind := value.Kind(); {
	case depth > 4 || into.Len() > longestResult:
	case kind == reflect.String:
		into.WriteString(value.String())
	case kind == reflect.Bool:
		fmt.Fprint(into, value.Bool())
	case reflect.Int <= kind && kind <= reflect.Int64:
		fmt.Fprint(into, value.Int())
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		fmt.Fprint(into, value.Uint())
	case kind == reflect.Ptr || kind == reflect.Interface:
		show(into, value.Elem(), depth+1)
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		into.Write(value.Bytes())
	case kind == reflect.Slice:
		for index := 0; index < value.Len() && index < longestResult; index++ {
			show(into, value.Index(index), depth+1)
			into.WriteString(", ")
		}
	case kind == reflect.Struct:
		for index := 0; index < value.NumField(); index++ {
			// A field that a patch adds is mostly unset, and then no difference.
			if field := value.Type().Field(index); field.PkgPath == "" && !value.Field(index).IsZero() {
				into.WriteString(field.Name + ": ")
				show(into, value.Field(index), depth+1)
				into.WriteString("; ")
			}
		}
	}
}

// swap notes an input, and calls set if another is to take its place.
func swap(kind string, data []byte, set func() bool) {
	if noSwap != nil && 0 < len(data) && len(data) <= largestInput {
		note("I %s %x", kind, data)
	} else if noSwap == nil && bytes.Equal(data, old) && set() {
		swapped.Do(func() { note("S") })
	}
}

// Input notes, and swaps on request, the texts, bytes and numbers in what it is given the address of.
func Input(address interface{}) { input(reflect.ValueOf(address).Elem(), 0) }

func input(value reflect.Value, depth int) {
	switch kind := value.Kind(); {
	case depth > 2 || !value.CanSet():
	case kind == reflect.String:
		swap("text", []byte(value.String()), func() bool { value.SetString(string(replacement)); return true })
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		swap("bytes", value.Bytes(), func() bool { value.SetBytes(append([]byte{}, replacement...)); return true })
	case reflect.Int <= kind && kind <= reflect.Int64:
		swap("number", []byte(fmt.Sprint(value.Int())), func() bool {
			number, err := strconv.ParseInt(string(replacement), 10, value.Type().Bits())
			if err == nil {
				value.SetInt(number)
			}
			return err == nil
		})
	case kind == reflect.Slice && value.Len() <= 64:
		for index := 0; index < value.Len(); index++ {
			input(value.Index(index), depth+1)
		}
	case kind == reflect.Struct:
		for index := 0; index < value.NumField(); index++ {
			input(value.Field(index), depth+1)
		}
	}
}

// Text taps a text that a test wraps in something else.
func Text(text string) string { Input(&text); return text }

// Bytes does the same for bytes.
func Bytes(data []byte) []byte { Input(&data); return data }
