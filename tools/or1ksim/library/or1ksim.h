/*
 * The interface of or1ksim's library, for programs that were written against it. It holds one
 * machine for the process and prints as sim does. New programs are better served by orrery.h.
 */
#ifndef OR1KSIM_H
#define OR1KSIM_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum or1ksim_rc {
	OR1KSIM_RC_OK,
	OR1KSIM_RC_BADINIT,
	OR1KSIM_RC_BRKPT, /* stalled */
	OR1KSIM_RC_HALTED /* the guest has exited */
};

/*
 * Takes sim's command line. The callbacks serve every `generic` device and may be null. `addr` is
 * that of a word, and data[i] its byte i, which takes part if mask[i] is 0xff. Callbacks return 0
 * on success.
 */
int or1ksim_init(int argc, char *argv[], void *class_ptr,
		 int (*upr)(void *class_ptr, unsigned long int addr, unsigned char mask[],
			    unsigned char rdata[], int data_len),
		 int (*upw)(void *class_ptr, unsigned long int addr, unsigned char mask[],
			    unsigned char wdata[], int data_len));

/* Times are simulated seconds. A negative duration has no end. */
int or1ksim_run(double duration);
void or1ksim_reset_duration(double duration);
void or1ksim_set_time_point(void);
double or1ksim_get_time_period(void);

int or1ksim_is_le(void);
unsigned long int or1ksim_clock_rate(void);

/* The first is for an edge-triggered PIC, and the others for a level-triggered one. */
void or1ksim_interrupt(int i);
void or1ksim_interrupt_set(int i);
void or1ksim_interrupt_clear(int i);

/* Memory accesses use physical addresses, and return `len`, or 0 if a byte is not mapped. */
int or1ksim_read_mem(unsigned long int addr, unsigned char *buf, int len);
int or1ksim_write_mem(unsigned long int addr, const unsigned char *buf, int len);

/*
 * Register accesses return 1, or 0 for a number out of range. Registers 32 to 34 are PPC, NPC and
 * SR.
 */
int or1ksim_read_spr(int sprnum, unsigned long int *sprval_ptr);
int or1ksim_write_spr(int sprnum, unsigned long int sprval);
int or1ksim_read_reg(int regnum, unsigned long int *regval_ptr);
int or1ksim_write_reg(int regnum, unsigned long int regval);

void or1ksim_set_stall_state(int state);

/* JTAG calls return the time that the JTAG port took, by which the machine does not advance. */
double or1ksim_jtag_reset(void);
double or1ksim_jtag_shift_ir(unsigned char *jreg, int num_bits);
double or1ksim_jtag_shift_dr(unsigned char *jreg, int num_bits);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
