#include "tools/analysis/replay/flow_walk.h"

#include "tools/analysis/common/alloc.h"

void flow_walk_start(struct flow_walk *walk, const struct chunk *chunk)
{
	size_t cell_count = 0;

	for (uint32_t i = 0; i < chunk->code_count; i++)
		cell_count += chunk->codes[i].stride;
	must_reserve(&walk->codes, chunk->code_count);
	must_reserve(&walk->columns, chunk->code_count);
	must_reserve(&walk->variants, chunk->variant_count);
	must_reserve(&walk->cells, cell_count + (size_t)SPARE_COLUMNS * BATCH_ROWS);
	cell_count = 0;
	for (uint32_t i = 0; i < chunk->code_count; i++) {
		struct chunk_code *code = &walk->codes.items[i];

		*code = chunk->codes[i];
		walk->columns.items[i] = code->columns[0];
		code->columns = &walk->columns.items[i];
		code->value_count = code->access_count = 0;
		code->cells = &walk->cells.items[cell_count];
		cell_count += code->stride;
	}
	for (uint32_t i = 0; i < chunk->variant_count; i++)
		walk->variants.items[i] = (struct chunk_variant){
			.code = &walk->codes.items[chunk->variants[i].code - chunk->codes]
		};
	walk->chunk = *chunk;
	walk->chunk.codes = walk->codes.items;
	walk->chunk.variants = walk->variants.items;
}

void flow_walk_free(struct flow_walk *walk)
{
	vector_free(&walk->codes);
	vector_free(&walk->variants);
	vector_free(&walk->columns);
	vector_free(&walk->cells);
}
