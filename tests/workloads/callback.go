// Spends its time in main.main > c_outer > main.spin: Go that is called back from C.
package main

/*
#cgo CFLAGS: -O2 -fno-omit-frame-pointer
void backInGo(void);
__attribute__((noinline)) static void c_outer(void) { backInGo(); __asm__ volatile(""); }
*/
import "C"

var sink int

//go:noinline
func spin() {
	for i := 0; i < 300000000; i++ {
		sink += i
	}
}

//export backInGo
func backInGo() { spin() }

func main() { C.c_outer() }
