// Spends its time in main > outer > wide > middle > leaf, whose frames are of each kind that Go
// has: small, too large for one instruction to make, and none.
package main

var sink int

//go:noinline
func leaf(n int) {
	for i := 0; i < n; i++ {
		sink += i
	}
}

//go:noinline
func middle(n int) {
	leaf(n)
	sink++
}

//go:noinline
func wide(n int) {
	var counts [100]int
	counts[sink&63] = n
	middle(n)
	sink += counts[n]
}

//go:noinline
func outer() {
	for i := 0; i < 1000; i++ {
		wide(20)
	}
}

func main() {
	for i := 0; i < 3000; i++ {
		outer()
	}
}
