// Its function has a name that would mark a part of `main` in C.
package main

//go:noinline
func cold() {
	println("cold")
}

func main() {
	cold()
}
