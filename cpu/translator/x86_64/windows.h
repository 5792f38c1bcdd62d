/*
 * Cheap watchpoints. With the MMU off, an access is tested for being in the main RAM anyway. With
 * watchpoints it is tested for being in a window of that RAM, below 2 GiB, that none of them
 * touches. Outside it, a stub makes the full tests. Now and then that stub also asks for the window
 * to be moved to where the access went, so each frequent instruction ends up with one that suits
 * it.
 */
#ifndef CPU_TRANSLATOR_X86_64_WINDOWS_H
#define CPU_TRANSLATOR_X86_64_WINDOWS_H

#include <stdint.h>

#include "cpu/translator/tables.h"
#include "cpu/translator/x86_64/x86.h"

struct emission;
struct translator;

/* Sets the host's zero flag if the address is aligned and in the window. Gives the position. */
uint32_t emit_window_test(struct assembler *x, enum x86_reg base);

/* Counts a miss in the cold code, and goes `back` unless it is time to move at this register. */
void emit_move_request(struct emission *e, struct window_move move, enum x86_reg address,
		       uint32_t back);

void move_window(struct translator *translator, struct window_move move);

#endif
