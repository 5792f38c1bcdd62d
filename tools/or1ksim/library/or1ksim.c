/* or1ksim's library interface on top of orrery.h. That interface forces a global, and printing. */
#include "tools/or1ksim/library/or1ksim.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/debug/gdb/registers.h"
#include "tools/libsim/orrery.h"

#define JTAG_CLOCK_SECONDS 40e-9
enum { JTAG_RESET_CLOCKS = 5, WORD_BYTES = 4 };

typedef int upcall(void *class_ptr, unsigned long addr, unsigned char mask[], unsigned char data[],
		   int data_len);

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables) */
static struct shim {
	struct orrery *machine; /* NULL until or1ksim_init has succeeded */
	void *class_ptr;
	upcall *read, *write;
	uint64_t time_point;
	bool run_has_end;
} shim;

static void print_message(void *context, const char *text)
{
	(void)context;
	fprintf(stderr, "libsim: %s\n", text);
}

static void print_output(void *context, const void *bytes, size_t size)
{
	(void)context;
	fwrite(bytes, 1, size, stdout);
	fflush(stdout);
}

/* Calls the host's callback with `value` in its byte lanes, and reads the lanes back. */
static bool call_up(upcall *callback, const struct orrery_access *access, uint32_t *value)
{
	unsigned char mask[WORD_BYTES] = { 0 };
	unsigned char data[WORD_BYTES] = { 0 };
	uint32_t first = access->address % WORD_BYTES;

	for (uint32_t i = 0; i < access->size; i++) {
		mask[first + i] = 0xff;
		data[first + i] = (unsigned char)(*value >> 8 * (access->size - 1 - i));
	}
	if (callback(shim.class_ptr, access->address - first, mask, data, WORD_BYTES) != 0)
		return false;
	*value = 0;
	for (uint32_t i = 0; i < access->size; i++)
		*value = *value << 8 | data[first + i];
	return true;
}

static bool read_device(void *context, const struct orrery_access *access, uint32_t *value)
{
	(void)context;
	*value = 0;
	return call_up(shim.read, access, value);
}

static bool write_device(void *context, const struct orrery_access *access, uint32_t value)
{
	(void)context;
	return call_up(shim.write, access, &value);
}

/* Completes the recordings at exit, since or1ksim's interface has no call to end a machine. */
__attribute__((destructor)) static void shut_down(void)
{
	struct orrery_error error;

	if (!orrery_destroy(shim.machine, &error))
		print_message(NULL, error.message);
	shim.machine = NULL;
}

int or1ksim_init(int argc, char *argv[], void *class_ptr, upcall *upr, upcall *upw)
{
	const struct orrery_host host = { .read = upr ? read_device : NULL,
					  .write = upw ? write_device : NULL,
					  .output = print_output,
					  .message = print_message,
					  .shares_stdin = true };
	const char **arguments = calloc(argc > 0 ? (size_t)argc : 1, sizeof(*arguments));
	struct orrery_error error = { "out of memory" };

	shut_down();
	shim = (struct shim){ .class_ptr = class_ptr, .read = upr, .write = upw };
	for (int i = 1; arguments && i < argc; i++)
		arguments[i - 1] = argv[i];
	if (arguments)
		shim.machine = orrery_create(arguments, &host, &error);
	free(arguments);
	if (!shim.machine)
		print_message(NULL, error.message);
	return shim.machine ? OR1KSIM_RC_OK : OR1KSIM_RC_BADINIT;
}

/* Rounds up to cycles, but first to whole picoseconds, lest a rounding error add a cycle. */
static uint64_t cycles_in(double seconds)
{
	double cycles = ceil(round(seconds * 1e12) / (double)orrery_clock_period_ps(shim.machine));

	if (!(cycles > 0))
		return 0;
	return cycles < 0x1p63 ? (uint64_t)cycles : ORRERY_FOREVER;
}

int or1ksim_run(double duration)
{
	if (!shim.machine)
		return OR1KSIM_RC_BADINIT;
	shim.run_has_end = duration >= 0;
	switch (orrery_run(shim.machine, shim.run_has_end ? cycles_in(duration) : ORRERY_FOREVER)) {
	case ORRERY_DONE:
		return OR1KSIM_RC_OK;
	case ORRERY_EXITED:
		return OR1KSIM_RC_HALTED;
	case ORRERY_FAILED:
		print_message(NULL, orrery_failure(shim.machine));
		return OR1KSIM_RC_HALTED;
	default:
		return OR1KSIM_RC_BRKPT;
	}
}

void or1ksim_reset_duration(double duration)
{
	if (shim.machine && shim.run_has_end)
		orrery_end_run_after(shim.machine, cycles_in(duration));
}

void or1ksim_set_time_point(void)
{
	if (shim.machine)
		shim.time_point = orrery_cycles(shim.machine);
}

double or1ksim_get_time_period(void)
{
	if (!shim.machine)
		return 0;
	return (double)(orrery_cycles(shim.machine) - shim.time_point) *
	       (double)orrery_clock_period_ps(shim.machine) / 1e12;
}

int or1ksim_is_le(void)
{
	return 0;
}

unsigned long or1ksim_clock_rate(void)
{
	return shim.machine ? 1000000000000 / orrery_clock_period_ps(shim.machine) : 0;
}

static bool suits_trigger(const char *function, bool is_for_edges)
{
	if (!shim.machine)
		return false;
	if (orrery_interrupts_are_edge_triggered(shim.machine) == is_for_edges)
		return true;
	fprintf(stderr, "Warning: %s should not be used for %s triggered interrupts. Ignored\n",
		function, is_for_edges ? "level" : "edge");
	return false;
}

void or1ksim_interrupt(int i)
{
	if (suits_trigger(__func__, true))
		orrery_pulse_interrupt(shim.machine, (uint32_t)i);
}

void or1ksim_interrupt_set(int i)
{
	if (suits_trigger(__func__, false))
		orrery_set_interrupt(shim.machine, (uint32_t)i, true);
}

void or1ksim_interrupt_clear(int i)
{
	if (suits_trigger(__func__, false))
		orrery_set_interrupt(shim.machine, (uint32_t)i, false);
}

static bool is_range(unsigned long addr, int len)
{
	return shim.machine && addr <= UINT32_MAX && len > 0;
}

int or1ksim_read_mem(unsigned long addr, unsigned char *buf, int len)
{
	if (!is_range(addr, len))
		return 0;
	return orrery_read_memory(shim.machine, addr, buf, len) == (size_t)len ? len : 0;
}

int or1ksim_write_mem(unsigned long addr, const unsigned char *buf, int len)
{
	if (!is_range(addr, len))
		return 0;
	return orrery_write_memory(shim.machine, addr, buf, len) == (size_t)len ? len : 0;
}

static bool is_spr(int sprnum)
{
	return shim.machine && sprnum >= 0 && sprnum <= SPR_NUMBER_MASK;
}

int or1ksim_read_spr(int sprnum, unsigned long *sprval_ptr)
{
	if (is_spr(sprnum))
		*sprval_ptr = orrery_read_spr(shim.machine, sprnum);
	return is_spr(sprnum);
}

int or1ksim_write_spr(int sprnum, unsigned long sprval)
{
	if (is_spr(sprnum))
		orrery_write_spr(shim.machine, sprnum, (uint32_t)sprval);
	return is_spr(sprnum);
}

static int spr_of(int regnum)
{
	return regnum >= 0 && regnum < REGISTER_COUNT ? (int)register_spr(regnum) : -1;
}

int or1ksim_read_reg(int regnum, unsigned long *regval_ptr)
{
	return or1ksim_read_spr(spr_of(regnum), regval_ptr);
}

int or1ksim_write_reg(int regnum, unsigned long regval)
{
	return or1ksim_write_spr(spr_of(regnum), regval);
}

void or1ksim_set_stall_state(int state)
{
	if (shim.machine)
		orrery_set_stalled(shim.machine, state);
}

double or1ksim_jtag_reset(void)
{
	if (shim.machine)
		orrery_jtag_reset(shim.machine);
	return JTAG_RESET_CLOCKS * JTAG_CLOCK_SECONDS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is or1ksim's */
double or1ksim_jtag_shift_ir(unsigned char *jreg, int num_bits)
{
	if (!shim.machine || num_bits < 0)
		return 0;
	orrery_jtag_shift_ir(shim.machine, jreg, num_bits);
	return num_bits * JTAG_CLOCK_SECONDS;
}

double or1ksim_jtag_shift_dr(unsigned char *jreg, int num_bits)
{
	if (!shim.machine || num_bits < 0)
		return 0;
	orrery_jtag_shift_dr(shim.machine, jreg, num_bits);
	return num_bits * JTAG_CLOCK_SECONDS;
}
