// Inlined functions to which GCC gives no linkage name, in every kind of scope.
#define INLINE inline __attribute__((always_inline))

static volatile int sink;

namespace outer
{
namespace
{
struct Hidden {
	struct Nested;
	INLINE void touch(int x)
	{
		sink = x;
	}
};

struct Hidden::Nested {
	static INLINE void poke()
	{
		sink = 2;
	}
};
} // namespace

template <typename T> struct Box {
	INLINE void store(T x) const
	{
		sink = x;
	}
};

static INLINE void file_local()
{
	sink = 3;
}

void run(int x)
{
	Hidden().touch(x);
	Hidden::Nested::poke();
	Box<int>().store(x);
	file_local();
	[]() __attribute__((always_inline)) { sink = 4; }();
	[](int y) __attribute__((noinline)) { Box<long>().store(y); }(x);
}
} // namespace outer

int main(int argc, char **)
{
	outer::run(argc);
}
