/* A recording that is being read, be it compact or or1ksim's records. The content tells which. */
#ifndef TOOLS_ANALYSIS_REPLAY_SOURCE_H
#define TOOLS_ANALYSIS_REPLAY_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "support/base/error.h"
#include "support/image/image.h"
#include "support/trace/reader.h"
#include "tools/analysis/replay/progress.h"

struct source {
	const char *name; /* for messages */
	struct reporter reporter;
	FILE *stream;
	struct reader *reader; /* NULL for a classic file */
	uint8_t first_record[CLASSIC_RECORD_BYTES];
	struct read_progress progress;
	bool is_call_log; /* or1ksim's text, for which source_open fails */
	bool image_loaded, warned_of_symbols;
	struct image *image; /* after source_load_image, if the recording has one */

	/* FILE or FILE@OFFSET of other code that ran. The opener may set these. */
	const char *const *further_images;
	size_t further_image_count;
	const char *source_folder; /* of --source, for the HTML report; or NULL */
};

/* "-" is standard input. Do not move the source. Call source_close even if this fails. */
bool source_open(struct source *source, const char *path, const struct reporter *reporter,
		 struct error *err);
void source_close(struct source *source);

bool source_load_image(struct source *source, struct error *err);

/* After source_load_image. */
bool source_has_symbols(const struct source *source);

/* After a report: fails if it lacks names or lines because memory ran out. */
bool source_check_memory(const struct source *source, struct error *err);

/* Fails, saying how to record them, unless the recording has data addresses. */
bool source_require_addresses(const struct source *source, struct error *err);

struct classic_access {
	uint32_t address;
	uint8_t bits; /* enum access_bits */
};

typedef bool classic_visitor(void *self, const struct classic_access *accesses, size_t count,
			     struct error *err);

/* The counterpart of reader_visit. */
bool source_visit_classic(struct source *source, classic_visitor *visit, void *self,
			  struct error *err);

#endif
