/* For explaining hangs: whether a device may still wake the guest, and its registers as text. */
#ifndef TOOLS_CHECK_HANGS_DEVICES_H
#define TOOLS_CHECK_HANGS_DEVICES_H

#include <stdio.h>

#include "cpu/core/observer.h"
#include "tools/machine/machine.h"

/* Whether anything but the timer has an event pending. */
bool devices_are_busy(const struct machine *machine);

/* Whether no event at all is pending that the guest could notice. */
bool nothing_is_due(const struct machine *machine);

/* A hash that changes whenever the state of any device does. */
uint64_t devices_digest(const struct machine *machine);

/* A digest of one device; 0 if there is none, or its answers come from outside the machine. */
uint64_t device_digest_at(const struct machine *machine, uint32_t address);

/* How many bytes of input the devices on an interrupt line have taken. */
uint64_t input_taken_on_line(const struct machine *machine, uint32_t line);

/* A device that drives the line, preferably one that has raised it. NULL if there is none. */
const struct device *device_on_line(const struct machine *machine, uint32_t line);

bool device_awaits_input(const struct device *device);

/* Whether input would change any of these bits of the register. */
bool is_set_by_input(const struct device *device, uint32_t address, uint32_t bits);

/* Whether input could change memory without an interrupt. */
bool input_could_change_memory(const struct device *device);

struct register_name {
	char text[128];
};

/* The name of the banked register now selected at this address (a UART's DLL, say), or NULL. */
const char *banked_register_name(const struct machine *machine, uint32_t address);

/* "uart.THR": of two registers at one address, the one that such an access reaches. */
struct register_name name_register(const struct machine *machine, uint32_t address, bool is_write);

/* Prints "uart.LSR.DR (bit 0)", or the like for several bits. */
void print_register_bits(FILE *out, const struct machine *machine, uint32_t address, uint32_t bits);

/* Prints cycle, PC, direction, address, register, value and place, with no newline. */
void print_device_access(FILE *out, const struct machine *machine,
			 const struct device_access *access, uint64_t cycle,
			 const char *banked_name);

#endif
