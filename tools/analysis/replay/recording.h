/* An open recording: "compact" (Orrery's format) or "classic" (or1ksim's), as its bytes show. */
#ifndef TOOLS_ANALYSIS_REPLAY_RECORDING_H
#define TOOLS_ANALYSIS_REPLAY_RECORDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "support/base/error.h"
#include "support/image/image.h"
#include "support/trace/reader.h"
#include "tools/analysis/replay/progress.h"
#include "tools/guest/files.h"

struct recording {
	const char *name; /* for messages */
	struct reporter reporter;
	FILE *stream;
	struct reader *reader; /* NULL for a classic file */
	uint8_t first_record[CLASSIC_RECORD_BYTES];
	struct read_progress progress;
	bool is_call_log; /* or1ksim's text, for which recording_open fails */
	bool image_loaded, warned_of_symbols;
	struct error why_no_tasks;

	/* After recording_load_image: */
	struct image *image; /* the loaded program's, if the recording has it */
	struct guest_files files;

	/* The opener may set these: */
	const char *sysroot;		   /* in place of the recorded one, or NULL */
	const char *const *further_images; /* of other code that ran, as FILE or FILE@OFFSET */
	size_t further_image_count;
};

/* "-" is standard input. The struct must not move. Close it even if this fails. */
bool recording_open(struct recording *recording, const char *path, const struct reporter *reporter,
		    struct error *err);

/* Opens a stream, which the recording then owns. A NULL stream fails with errno's message. */
bool recording_open_stream(struct recording *recording, FILE *stream, const char *name,
			   const struct reporter *reporter, struct error *err);
void recording_close(struct recording *recording);

/* Opens the recorded program, the further images and the sysroot. */
bool recording_load_image(struct recording *recording, struct error *err);

/* Call recording_load_image first. */
bool recording_has_symbols(const struct recording *recording);

/* For a recording that has no tasks of an operating system: the reason, and what to do about it. */
const char *recording_why_no_tasks(struct recording *recording);

/* Call after a report. Fails if its names or lines may be wrong, as after a lack of memory. */
bool recording_check_names(const struct recording *recording, struct error *err);

/* Fails, saying how to record them, unless the recording has data addresses. */
bool recording_require_addresses(const struct recording *recording, struct error *err);

struct classic_access {
	uint32_t address;
	uint8_t bits; /* enum access_bits */
};

typedef bool classic_visitor(void *self, const struct classic_access *accesses, size_t count,
			     struct error *err);

/* Shows all accesses of a classic file in order. For a compact one, see reader_visit. */
bool recording_visit_classic(struct recording *recording, classic_visitor *visit, void *self,
			     struct error *err);

#endif
