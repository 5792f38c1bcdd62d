/*
 * Rounded to nearest, the host's floating point gives the guest's results, except for NaNs and
 * conversions that overflow. The fast paths use it, and leave those to cpu_step.
 */
#ifndef CPU_CORE_HOST_FLOAT_H
#define CPU_CORE_HOST_FLOAT_H

#include "cpu/core/internal.h"
#include "cpu/isa/fpu.h"

/* A program that embeds the simulator may have changed how the host rounds, flushes or traps. */
static inline bool host_rounds_plainly(void)
{
#if defined(__x86_64__)
	return (__builtin_ia32_stmxcsr() & 0xffc0) == 0x1f80;
#elif defined(__aarch64__)
	uint64_t control;

	__asm__ volatile("mrs %0, fpcr" : "=r"(control));
	return control == 0;
#else
	return false;
#endif
}

/*
 * Whether the fast paths may use the host's floating point. Without an FPU the answer is unused, so
 * the slow test of the host is skipped. Flags that accumulate rule out struct deferred_fp.
 */
static inline bool may_use_host_float(const struct cpu *cpu)
{
	return !cpu->config.single_precision ||
	       (!(cpu->fpcsr & FPCSR_RM) && !core_traits(cpu->config.core)->fp_flags_accumulate &&
		host_rounds_plainly());
}

#endif
