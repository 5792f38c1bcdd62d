/* What the tracker behind sharing.h gathers, for its tables. */
#ifndef TOOLS_ANALYSIS_SHARING_INTERNAL_H
#define TOOLS_ANALYSIS_SHARING_INTERNAL_H

#include "tools/analysis/guest/objects.h"
#include "tools/analysis/guest/schedule.h"
#include "tools/analysis/sharing/sharing.h"

/* A set of a line's bytes. A bit stands for 2^mask_shift of them, which is 1 in all real caches. */
typedef uint64_t byte_mask;

/* A task's number times MAX_CORES, plus the core's. */
typedef uint32_t user_id;

static inline uint32_t user_core(user_id user)
{
	return user % MAX_CORES;
}

static inline uint32_t user_task(user_id user)
{
	return user / MAX_CORES;
}

struct sharing_counts {
	uint64_t reads, writes;
	uint64_t handovers, false_handovers;
	uint64_t misses, cycles; /* coherence misses, and their stalls */
};

/* The lists below are linked by indexes in the tracker's vectors, whose item 0 is unused. */

/* One user's accesses to one field in one line. */
struct line_use {
	uint32_t next;
	user_id user;
	uint32_t field;
	uint32_t address; /* the line's, as the user last saw it */
	byte_mask read, written;
	struct sharing_counts counts;
};

struct line_holder {
	uint32_t next, holder;
	uint32_t open_use; /* that was charged its latest handover, while that is false; or 0 */
	bool is_stale;	   /* another has written since its last access */
	byte_mask news;	   /* written by others, and not touched since */
};

struct shared_line {
	uint32_t uses, holders; /* both the latest first */
	byte_mask written;
	byte_mask untold; /* written by the latest holder, and not yet in the others' news */
};

struct page_use {
	uint32_t next;
	user_id user;
	bool has_written;
};

struct shared_page {
	uint32_t address; /* virtual; in user mode if it has ever been used there */
	bool is_of_user, is_device;
	uint32_t uses; /* the latest first */
	uint64_t reads, writes, fetches;
	struct shared_line *lines; /* NULL until data is accessed */
};

/* A load or store of a variant (support/trace/chunk.h). */
struct sharing_site {
	struct data_lookup *field; /* shared by the variants of a code */
	uint32_t misses, cycles;
	uint8_t bits;	  /* enum access_bits; 0 if the access faulted */
	bool is_on_stack; /* its address is based on r1 */
};

/* A line that has several users. */
struct line_summary {
	uint32_t physical, address;
	const struct shared_line *line;
	struct sharing_counts counts;
};

struct sharing {
	const struct replay *replay;
	struct guest *guest;
	const struct schedule *schedule;
	uint32_t line_bits, mask_shift;

	struct shared_page *pages[PAGE_COUNT]; /* by physical address; NULL if untouched */
	VECTOR(struct line_use) uses;
	VECTOR(struct line_holder) holders;
	VECTOR(struct page_use) page_uses;
	VECTOR(uint32_t) field_objects;	   /* by field */
	VECTOR(struct line_summary) lines; /* after the replay; the costliest first */

	/* Of the chunk: */
	VECTOR(uint32_t) first_sites; /* by variant */
	VECTOR(struct sharing_site) sites;
	VECTOR(uint32_t) first_lookups; /* by code */
	VECTOR(struct data_lookup) lookups;
};

static inline uint32_t holder_of(const struct sharing *sharing, user_id user)
{
	return replay_has_cores(sharing->replay) ? user_core(user) : user_task(user);
}

/* NULL for index 0, which ends a list. */
static inline const struct line_use *use_at(const struct sharing *sharing, uint32_t index)
{
	return index ? &sharing->uses.items[index] : NULL;
}

static inline void sharing_counts_add(struct sharing_counts *sum, const struct sharing_counts *part)
{
	sum->reads += part->reads;
	sum->writes += part->writes;
	sum->handovers += part->handovers;
	sum->false_handovers += part->false_handovers;
	sum->misses += part->misses;
	sum->cycles += part->cycles;
}

/* For qsort: by cycles, then handovers, then accesses, the most first. */
int sharing_counts_compare(const struct sharing_counts *a, const struct sharing_counts *b);

#endif
