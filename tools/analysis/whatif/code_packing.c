#include "tools/analysis/whatif/code_packing.h"

#include "support/base/range.h"
#include "support/trace/column.h"

enum { SLICES = 1024, SLICE_WORDS = SLICES / 64 };

/* A conflict is as bad as a hole of so many lines. Without holes, so many functions are compared.
 */
enum { HOLE_LINES_FOR_A_CONFLICT = 64, COMPARED_FUNCTIONS = 4 };

struct slices {
	uint64_t words[SLICE_WORDS];
};

/* A piece of the layout in which code ran. */
struct routine {
	uint32_t piece, size;
	uint32_t first_line, line_count; /* in `lines`, counted from its start */
	uint64_t activity;		 /* the bits of its lines */
	uint32_t address;		 /* once it has been placed */
};

struct packer {
	struct code_packing *packing;
	uint32_t sets, ways, line_bytes;
	VECTOR(struct routine) routines;
	VECTOR(struct slices) lines;
	struct slices
		*filled;     /* for each set and way, the slices in which so many lines ran there */
	uint64_t *conflicts; /* for each set, those that a routine would add if it started there */
	VECTOR(struct range) holes;
	uint32_t end;
	struct unit_list fillers; /* units that never ran, the largest first */
	uint64_t filler_bytes;	  /* that no hole needs yet */
};

/* The lines of each code of the sample; none for one outside all sections. */
struct code_lines {
	uint32_t first, count;
};

static struct code_lines *list_routines(struct packer *self, uint32_t *routine_of_piece)
{
	const struct link_layout *layout = self->packing->layout;
	const struct path_codes *codes = sample_codes(self->packing->sample);
	struct code_lines *lines = must_calloc(codes->all.count, sizeof(*lines));

	for (size_t i = 0; i < codes->all.count; i++) {
		const struct path_code *code = codes->all.items[i];
		uint32_t number = layout_find(layout, code->physical_pc);
		const struct piece *piece = &layout->pieces.items[number];
		uint32_t offset = code->physical_pc - piece->address, last;

		if (code->kind != CODE_BLOCK || piece->kind != PIECE_CONTENTS ||
		    offset >= piece->size)
			continue;
		if (!routine_of_piece[number]) {
			must_push(&self->routines,
				  (struct routine){ number, piece->size,
						    (uint32_t)self->lines.count,
						    (piece->size - 1) / self->line_bytes + 1,
						    .address = piece->address });
			must_extend(&self->lines,
				    self->lines.count + vector_last(&self->routines)->line_count);
			routine_of_piece[number] = (uint32_t)self->routines.count;
		}
		last = (uint32_t)min_u64(offset + UINT64_C(4) * code->insn_count, piece->size) - 1;
		lines[i].first = self->routines.items[routine_of_piece[number] - 1].first_line +
				 offset / self->line_bytes;
		lines[i].count = last / self->line_bytes - offset / self->line_bytes + 1;
	}
	return lines;
}

/* Takes evenly spaced slices if the sample has too many. */
static void mark_slices(struct packer *self, const struct code_lines *lines)
{
	const struct run_sample *sample = self->packing->sample;
	const struct path_codes *codes = sample_codes(sample);
	const uint64_t length = self->packing->slice_instructions;
	const uint64_t all =
		min_u64(sample->builder.totals.instructions,
			(uint64_t)sample->count * EXCERPT_WINDOWS * WINDOW_INSTRUCTIONS);
	const uint64_t spacing = max_u64(length, all / SLICES + 1);
	struct {
		uint64_t time; /* in the slice's stretch of `spacing` instructions */
		uint32_t slice;
	} cores[MAX_CORES] = { { 0 } }; /* each has a cache, and so slices, of its own */
	uint32_t last_slice = sample->builder.memsys->context->core_count - 1;

	for (uint32_t i = 0; i < MAX_CORES; i++)
		cores[i].slice = i;

	for (uint32_t i = 0; self->lines.items && i < sample->count; i++) {
		FOR_STEPS (step, &sample->excerpts[i].path, codes) {
			const struct code_lines *used = &lines[*step >> STEP_SHIFT];
			const uint32_t slice = cores[step_core(*step)].slice;
			uint64_t *time = &cores[step_core(*step)].time;

			for (uint32_t j = 0; *time < length && j < used->count; j++)
				self->lines.items[used->first + j].words[slice / 64] |=
					UINT64_C(1) << slice % 64;
			*time += step_code(codes, *step)->insn_count;
			if (*time >= spacing) {
				*time -= spacing;
				cores[step_core(*step)].slice = ++last_slice % SLICES;
			}
		}
	}
}

static ALWAYS_INLINE uint32_t count_common(const struct slices *a, const struct slices *b)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < SLICE_WORDS; i++)
		count += (uint32_t)__builtin_popcountll(a->words[i] & b->words[i]);
	return count;
}

VECTORISED static void count_conflicts(struct packer *self, const struct routine *routine)
{
	const struct slices *full = &self->filled[(size_t)(self->ways - 1) * self->sets];

	memset(self->conflicts, 0, self->sets * sizeof(*self->conflicts));
	for (uint32_t i = 0; i < routine->line_count; i++) {
		const struct slices *line = &self->lines.items[routine->first_line + i];

		if (!count_common(line, line))
			continue;
		for (uint32_t set = 0; set < self->sets; set++)
			self->conflicts[set] +=
				count_common(line, &full[(set + i) & (self->sets - 1)]);
	}
}

static uint32_t nearest_set(const struct packer *self, uint64_t address)
{
	return (uint32_t)((address + self->line_bytes / 2) / self->line_bytes % self->sets);
}

static void occupy(struct packer *self, const struct routine *routine)
{
	for (uint32_t i = 0; i < routine->line_count; i++) {
		struct slices carry = self->lines.items[routine->first_line + i];
		uint32_t set = (nearest_set(self, routine->address) + i) % self->sets;

		for (uint32_t way = 0; way < self->ways; way++) {
			struct slices *filled = &self->filled[way * self->sets + set];

			for (uint32_t j = 0; j < SLICE_WORDS; j++) {
				uint64_t both = filled->words[j] & carry.words[j];

				filled->words[j] |= carry.words[j];
				carry.words[j] = both;
			}
		}
	}
}

struct spot {
	uint64_t cost, address;
	size_t hole; /* holes.count for the end */
};

/* Tries the start of the range, and then each line in it. */
static void try_range(const struct packer *self, struct range starts, size_t hole,
		      struct spot *best)
{
	for (uint64_t at = starts.start; at < starts.end;
	     at += self->line_bytes - at % self->line_bytes) {
		uint64_t cost = self->conflicts[nearest_set(self, at)] * HOLE_LINES_FOR_A_CONFLICT;

		if (hole == self->holes.count)
			cost += (at - starts.start) / self->line_bytes;
		if (cost < best->cost)
			*best = (struct spot){ cost, at, hole };
	}
}

static void place_anywhere(struct packer *self, struct routine *routine)
{
	uint64_t most_skipped =
		min_u64(self->filler_bytes, (uint64_t)self->sets * self->line_bytes);
	struct spot best = { .cost = UINT64_MAX };

	count_conflicts(self, routine);
	for (size_t i = 0; i < self->holes.count; i++) {
		struct range hole = self->holes.items[i];

		if (range_size(hole) >= routine->size)
			try_range(self, (struct range){ hole.start, hole.end - routine->size + 1 },
				  i, &best);
	}
	try_range(self, range_at(self->end, most_skipped + 1), self->holes.count, &best);
	routine->address = (uint32_t)best.address;
	if (best.hole < self->holes.count) {
		struct range after = { best.address + routine->size,
				       self->holes.items[best.hole].end };

		self->holes.items[best.hole].end = best.address;
		must_push(&self->holes, after);
		self->filler_bytes += routine->size;
	} else {
		must_push(&self->holes, (struct range){ self->end, best.address });
		self->filler_bytes -= best.address - self->end;
		self->end = routine->address + routine->size;
	}
}

/* Of the next few routines, places the one that the end suits best, compared with other sets. */
static void place_at_end(struct packer *self, struct routine *next)
{
	struct routine *best = next, chosen;
	int64_t least = INT64_MAX;

	for (struct routine *at = next;
	     at < vector_end(&self->routines) && at < next + COMPARED_FUNCTIONS; at++) {
		int64_t regret;

		count_conflicts(self, at);
		regret = (int64_t)(self->conflicts[nearest_set(self, self->end)] * self->sets);
		for (uint32_t set = 0; set < self->sets; set++)
			regret -= (int64_t)self->conflicts[set];
		if (regret < least) {
			least = regret;
			best = at;
		}
	}
	chosen = *best;
	memmove(next + 1, next, (size_t)(best - next) * sizeof(*next));
	*next = chosen;
	next->address = self->end;
	self->end += next->size;
}

static int by_density(const void *left, const void *right)
{
	const struct routine *a = left, *b = right;
	uint64_t of_a = a->activity * b->line_count, of_b = b->activity * a->line_count;

	return of_a != of_b ? (of_a < of_b ? 1 : -1) : a->piece < b->piece ? -1 : 1;
}

static int by_address(const void *left, const void *right)
{
	const struct routine *a = left, *b = right;

	return a->address < b->address ? -1 : 1;
}

/* Code that cannot move is taken to stay where it is, and leaves the list. */
static void settle_fixed(struct packer *self)
{
	size_t kept = 0;

	for (size_t i = 0; i < self->routines.count; i++) {
		struct routine routine = self->routines.items[i];
		uint32_t unit = self->packing->layout->pieces.items[routine.piece].unit;

		for (uint32_t j = 0; j < routine.line_count; j++) {
			const struct slices *line = &self->lines.items[routine.first_line + j];

			routine.activity += count_common(line, line);
		}
		if (unit != NO_UNIT && self->packing->may_move[unit])
			self->routines.items[kept++] = routine;
		else
			occupy(self, &routine);
	}
	self->routines.count = kept;
}

static void list_fillers(struct packer *self, const uint32_t *routine_of_piece)
{
	const struct unit *units = self->packing->layout->units.items;

	for (uint32_t i = 0; i < self->packing->layout->units.count; i++) {
		size_t at = self->fillers.count;

		if (!self->packing->may_move[i] || routine_of_piece[units[i].pieces.items[0]])
			continue;
		while (at && units[self->fillers.items[at - 1]].size < units[i].size)
			at--;
		must_insert(&self->fillers, at, i);
		self->filler_bytes += units[i].size / 2; /* as not all will fit */
	}
}

/* What a hole is left short of is made up for in the next. */
static void write_order(struct packer *self)
{
	const struct link_layout *layout = self->packing->layout;
	uint32_t end = self->packing->start;

	vector_sort(&self->routines, by_address);
	for (const struct routine *at = self->routines.items; at < vector_end(&self->routines);
	     at++) {
		for (size_t i = 0; i < self->fillers.count && end < at->address;) {
			uint32_t filler = self->fillers.items[i];

			if (layout->units.items[filler].size > at->address - end) {
				i++;
				continue;
			}
			must_push(&self->packing->order, filler);
			end += layout->units.items[filler].size;
			vector_remove(&self->fillers, i);
		}
		must_push(&self->packing->order, layout->pieces.items[at->piece].unit);
		end += at->size;
	}
}

void pack_code(void *packing)
{
	struct code_packing *request = packing;
	const struct cache_config *icache = &request->sample->builder.memsys->timing.icache;
	struct packer self = { request, icache->sets, icache->ways, icache->line_bytes,
			       .end = request->start };
	uint32_t *routine_of_piece = must_calloc(request->layout->pieces.count, sizeof(uint32_t));
	struct code_lines *lines = list_routines(&self, routine_of_piece);

	self.filled = must_calloc((size_t)self.sets * self.ways, sizeof(*self.filled));
	self.conflicts = must_calloc(self.sets, sizeof(*self.conflicts));
	mark_slices(&self, lines);
	list_fillers(&self, routine_of_piece);
	settle_fixed(&self);
	vector_sort(&self.routines, by_density);
	for (struct routine *at = self.routines.items; at < vector_end(&self.routines); at++) {
		(request->leaves_holes ? place_anywhere : place_at_end)(&self, at);
		occupy(&self, at);
	}
	write_order(&self);
	free(routine_of_piece);
	free(lines);
	free(self.filled);
	free(self.conflicts);
	vector_free(&self.routines);
	vector_free(&self.lines);
	vector_free(&self.holes);
	vector_free(&self.fillers);
}
