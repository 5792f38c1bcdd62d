/*
 * Which file names an address of a stopped machine: the loaded program, the overlay of it that is
 * in memory, or a file of the sysroot that the current process has mapped. All is read from memory,
 * so it needs no recording.
 */
#ifndef TOOLS_MACHINE_INSPECT_IMAGES_H
#define TOOLS_MACHINE_INSPECT_IMAGES_H

#include "tools/guest/images.h"

struct machine;

/* Sets up machine->guest_files. Reads no symbols. */
bool machine_images_create(struct machine *machine, struct error *err);
void machine_images_destroy(struct machine *machine);

struct placed_image {
	const struct program *program;
	struct image *image;		    /* the program's, or its view of one overlay */
	const struct code_section *overlay; /* or NULL */
	uint32_t bias;			    /* how far above its link-time addresses it is mapped */
};

/* Any address that no other file claims is the loaded program's. */
struct placed_image inspect_image_at(const struct machine *machine, uint32_t address);

/*
 * For a call whose overlay may have been replaced since. If several overlays have a call there, one
 * that `is_open` is taken to be that of the overlay in memory, and any other has no names.
 */
struct placed_image inspect_image_of_call(const struct machine *machine, uint32_t pc, bool is_open);

/*
 * Gives the images in which to seek a name, one at each call: the current process's, and then the
 * loaded program's. With `overlays`, a program that has some is given as each overlay's view.
 * `cursor` starts as zeros.
 */
struct image_cursor {
	uint32_t program, section;
};

bool inspect_next_image(const struct machine *machine, bool overlays, struct image_cursor *cursor,
			struct placed_image *placed);

/* The best symbol of this name, in `first` if that has one. `first` becomes the symbol's image. */
const struct symbol *inspect_symbol_named(const struct machine *machine, const char *name,
					  struct placed_image *first);

/*
 * The code at `pc` as its file knows it. That also undoes the shift of code that is linked for
 * virtual addresses and runs with the MMU off, as the exception vectors of Linux do.
 */
struct linked_address inspect_linked_code(const struct machine *machine, uint32_t pc);
const struct symbol *inspect_function_at(const struct machine *machine, uint32_t pc);
struct linked_address inspect_linked_data(const struct machine *machine, uint32_t address);

#endif
