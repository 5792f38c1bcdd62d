#include "tools/analysis/functions.h"

#include <stdlib.h>
#include <string.h>

bool functions_open(struct functions *functions, struct image *image)
{
	size_t symbol_count = 0;

	*functions = (struct functions){ .image = image };
	if (image)
		functions->symbols = image_symbols(image, &symbol_count);
	functions->all = calloc(symbol_count + 1, sizeof(struct function *));
	functions->count = functions->all ? symbol_count + 1 : 0;
	return functions->all != NULL;
}

void functions_close(struct functions *functions)
{
	for (size_t i = 0; i < functions->count; i++)
		free(functions->all[i]);
	free(functions->all);
	*functions = (struct functions){ 0 };
}

static const struct symbol *find_symbol(const struct functions *functions, uint32_t address)
{
	return functions->image ? image_function_at(functions->image, address) : NULL;
}

void functions_see_block(struct functions *functions, const struct trace_block *block)
{
	uint32_t telling = BLOCK_SUPERVISOR | BLOCK_IMMU;

	if (!functions->kernel_offset &&
	    (block->flags & (telling | BLOCK_FETCH_FAULT)) == telling &&
	    find_symbol(functions, block->pc))
		functions->kernel_offset = block->pc - block->physical_pc;
}

struct code_place functions_locate(struct functions *functions, uint32_t pc, uint32_t flags)
{
	uint32_t address = pc;
	const struct symbol *symbol = find_symbol(functions, address);
	struct function **function;

	if (!symbol && !(flags & BLOCK_IMMU)) {
		address += functions->kernel_offset;
		symbol = find_symbol(functions, address);
	}
	function = &functions->all[symbol ? (size_t)(symbol - functions->symbols)
					  : functions->count - 1];
	if (!*function) {
		*function = malloc(sizeof(**function));
		if (*function)
			**function = (struct function){
				.symbol = symbol,
				.is_setjmp = symbol && strstr(symbol->name, "setjmp"),
			};
	}
	return (struct code_place){ *function, pc, symbol && symbol->address == address };
}

const char *function_name(const struct function *function)
{
	return function->symbol ? function->symbol->name : "(no symbol)";
}
