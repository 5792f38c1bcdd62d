/* What the user takes for the site of a heap block (sites.h). */
#ifndef TOOLS_ANALYSIS_GUEST_SITE_SETTINGS_H
#define TOOLS_ANALYSIS_GUEST_SITE_SETTINGS_H

#include <stdint.h>

enum { MAX_SITE_DEPTH = 64 };

struct site_settings {
	const char *wrappers; /* "NAME,NAME": functions whose callers are the sites; or NULL */
	uint32_t depth;	      /* the frames that tell sites apart; 0 is 1 */
};

#endif
