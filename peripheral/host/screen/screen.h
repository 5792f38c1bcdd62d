/*
 * The host's end of a display device, as a channel. Each write is one struct picture, which goes
 * to a window or to a file if it differs from the last. The input is the window's keys, in scan
 * code set 1.
 */
#ifndef PERIPHERAL_HOST_SCREEN_SCREEN_H
#define PERIPHERAL_HOST_SCREEN_SCREEN_H

#include "peripheral/host/screen/picture.h"
#include "support/host/channel/channel.h"

enum screen_choice { SCREEN_AUTO, SCREEN_WINDOW, SCREEN_FILES, SCREEN_NONE };

/* The strings must outlive the channel. */
struct screen_setup {
	enum screen_choice choice;
	const char *name, *origin;
	const char *prefix; /* of the files */
	bool files_too;	    /* even if a window opens */
	struct reporter reporter;
	struct file_set *files;
};

/* Touches nothing of the host's before the first picture. */
struct channel *screen_open(const struct screen_setup *setup, struct error *err);

#endif
