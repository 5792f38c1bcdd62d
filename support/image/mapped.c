#include "support/image/mapped.h"

#include "support/image/internal.h"

bool image_link_shift(const struct image *image, struct range offsets, uint32_t *shift)
{
	GElf_Phdr segment;

	for (int i = 0; image->elf && gelf_getphdr(image->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    ranges_overlap(offsets, range_at(segment.p_offset, segment.p_filesz))) {
			*shift = (uint32_t)(segment.p_vaddr - segment.p_offset);
			return true;
		}
	}
	return false;
}

bool image_spans(const struct image *image, uint32_t address, struct range *range)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count; i++)
		if (range_narrow(range,
				 range_at(segments[i].linked_address, segments[i].memory_size),
				 address))
			return true;
	return false;
}

bool image_word_at(const struct image *image, uint32_t address, uint32_t *word)
{
	size_t count;
	const struct segment *segments = image_segments(image, &count);
	const struct code_section *overlay = image->overlay;

	if (overlay && address - overlay->address <= overlay->size - 4) {
		*word = load_be32(overlay->bytes + (address - overlay->address));
		return true;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t offset = address - segments[i].linked_address;

		if (offset + 4 <= segments[i].file_size) {
			*word = load_be32(segments[i].data + offset);
			return true;
		}
	}
	return false;
}
