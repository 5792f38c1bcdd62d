#include "support/trace/packer.h"

#include "support/base/bits.h"

/* Writes the frames that have been packed into `record`. */
static void write_record(struct packer *packer, enum record_kind kind)
{
	struct bytes *record = &packer->record;
	uint8_t head[RECORD_HEAD_BYTES];

	if (record->failed)
		packer->failed = true;
	if (packer->failed)
		return;
	store_le32(head, kind);
	store_le32(head + 4, (uint32_t)record->size);
	store_le32(head + 8, record_check(kind, (uint32_t)record->size));
	packer->sink.write(packer->sink.self, head, sizeof(head));
	packer->sink.write(packer->sink.self, record->data, record->size);
	record->size = 0;
}

static void pack_part(struct packer *packer, struct bytes *part)
{
	if (part->failed)
		packer->failed = true;
	frame_pack(&packer->codec, &packer->record, part->data, part->size, packer->content);
	part->size = 0;
}

struct bytes *packer_parts(struct packer *packer)
{
	worker_wait(&packer->worker);
	return packer->parts;
}

void packer_write_part(struct packer *packer, enum record_kind kind)
{
	pack_part(packer, packer->parts);
	write_record(packer, kind);
}

void packer_write_image(struct packer *packer, const void *image, size_t size)
{
	worker_wait(&packer->worker);
	frame_pack(&packer->codec, &packer->record, image, size, FRAME_IMAGE);
	write_record(packer, RECORD_IMAGE);
	bytes_free(&packer->record);
}

static void write_chunk(void *self)
{
	struct packer *packer = self;

	for (uint32_t i = 0; i < PART_COUNT; i++)
		pack_part(packer, &packer->parts[i]);
	write_record(packer, RECORD_CHUNK);
}

void packer_start_chunk(struct packer *packer)
{
	if (worker_start(&packer->worker, write_chunk, packer) != 0)
		write_chunk(packer);
}

void packer_free(struct packer *packer)
{
	worker_wait(&packer->worker);
	for (uint32_t i = 0; i < PART_COUNT; i++)
		bytes_free(&packer->parts[i]);
	bytes_free(&packer->record);
	frame_codec_free(&packer->codec);
}
