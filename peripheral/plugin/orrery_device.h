/*
 * A device model in a shared object, which `section plugin` loads into a machine. The object needs
 * no library: it defines the variable orrery_device_model, and is built with
 *
 *     cc -shared -fPIC $(pkg-config --cflags orrery) device.c -o device.so
 *
 * Snapshots, running backwards and replay rely on two rules. All of a device's state lies in
 * `state`, which holds no pointers. Its behaviour follows from that state and the calls below
 * alone.
 */
#ifndef ORRERY_DEVICE_H
#define ORRERY_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One instance of a model, and what it may ask of the machine around it. */
struct orrery_device {
	void *state;	      /* state_size bytes, at first zero */
	const char *argument; /* the section's key of that name, or "" */
	uint64_t clock_period_ps;

	uint64_t (*cycles)(const struct orrery_device *device); /* since reset */
	void (*set_interrupt)(struct orrery_device *device, bool raised);
	/* Has `wake` called after at least one cycle. Replaces an earlier request. */
	void (*wake_after)(struct orrery_device *device, uint64_t cycles);
	/* DMA, which is recorded. False, with nothing moved, unless all of the range is memory. */
	bool (*read_memory)(struct orrery_device *device, uint32_t address, void *to, size_t size);
	bool (*write_memory)(struct orrery_device *device, uint32_t address, const void *from,
			     size_t size);
	/* Reports a mistake of the guest's: one warning, and under --check a finding. */
	void (*blame_guest)(struct orrery_device *device, const char *message);
};

struct orrery_register {
	const char *name; /* NULL ends a list */
	uint32_t offset;
};

#define ORRERY_DEVICE_VERSION 1

/* An access has a size of 1, 2 or 4 bytes, and is aligned to it. */
struct orrery_device_model {
	uint32_t version;  /* ORRERY_DEVICE_VERSION */
	const char *name;  /* unless the section gives one */
	uint32_t span;	   /* bytes on the bus, a multiple of 4 */
	uint32_t sizes;	   /* the sizes of access that it takes, ORed; any other is a bus error */
	size_t state_size; /* up to 16 MiB */

	/* What a register holds. Debuggers call this too, so it must change nothing. */
	uint32_t (*peek)(const struct orrery_device *device, uint32_t offset, uint32_t size);
	void (*write)(struct orrery_device *device, uint32_t offset, uint32_t size, uint32_t value);

	/* The rest may be NULL. */
	const struct orrery_register *registers;
	const char *compatible; /* for the generated device tree */
	/* Called once, before the run. Returns NULL, or why the device cannot start. */
	const char *(*start)(struct orrery_device *device);
	/* The side effects of the guest's read, which has just been given what `peek` returned. */
	void (*after_read)(struct orrery_device *device, uint32_t offset, uint32_t size);
	void (*wake)(struct orrery_device *device);
};

__attribute__((visibility("default"))) extern const struct orrery_device_model orrery_device_model;

#ifdef __cplusplus
}
#endif

#endif
