/* A range of addresses that the program which embeds the simulator serves. */
#ifndef PERIPHERAL_GENERIC_H
#define PERIPHERAL_GENERIC_H

#include "peripheral/device.h"

extern const struct device_type generic_type;

struct generic_access {
	const char *name;
	uint32_t address, offset;
	enum width width;
	bool is_write;
	uint32_t value;
};

/* Sets `value` for a read. False if it failed. */
typedef bool generic_server(void *self, struct generic_access *access);

/* Until this is called, reads give 0 and writes are lost. */
void generic_connect(struct device *device, generic_server *serve, void *self);

#endif
