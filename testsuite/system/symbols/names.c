/* The toolchain has no C++ or Rust, so C functions bear those languages' symbols. */
volatile int sum;

#define FUNCTION(name, symbol)                                   \
	__attribute__((noipa)) void name(int n) __asm__(symbol); \
	void name(int n)                                         \
	{                                                        \
		while (n--)                                      \
			sum = n;                                 \
	}

FUNCTION(step_int, "_ZN5audio6Filter4stepEi")
FUNCTION(step_two, "_ZNK5audio6Filter4stepEfPKc")
FUNCTION(push, "_ZN4RingIiLi4EE4pushB5cxx11ERKi")
FUNCTION(largest, "_Z7largestIiET_S0_S0_")
FUNCTION(less, "_ZltRK1AS1_")
FUNCTION(shift, "_ZlsR1Ai")
FUNCTION(pool_drain, "_ZN4Pool5drainEi")
FUNCTION(drain, "drain")
FUNCTION(old_rust, "_ZN4demo5parse17h0123456789abcdefE")
FUNCTION(new_rust, "_RINvCs1234_4demo4fillAhj4_EB2_")
FUNCTION(default_handler, "default_handler")

void bus_error(int n) __attribute__((weak, alias("default_handler")));

volatile int level __asm__("_ZN5audio5levelE") = 9;

__attribute__((always_inline)) void clip(int n) __asm__("_ZN5audio4clipEi");
inline void clip(int n)
{
	level = n;
}

int main(void)
{
	step_int(1);
	step_two(2);
	push(4);
	largest(8);
	less(16);
	shift(32);
	pool_drain(64);
	drain(128);
	old_rust(256);
	new_rust(512);
	bus_error(1024);
	clip(sum);
	return 0;
}
