#include "support/base/digest.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/base/bits.h"

/* 64-bit FNV-1a, with its offset basis taken out between calls. */
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size)
{
	const uint64_t basis = 0xcbf29ce484222325;
	uint64_t hash = digest ^ basis;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return hash ^ basis;
}

bool file_starts_with(int fd, uint64_t size, uint64_t digest)
{
	uint8_t buffer[1 << 14];
	struct stat status;
	uint64_t found = 0;

	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || (uint64_t)status.st_size < size)
		return false;
	for (uint64_t done = 0; done < size;) {
		ssize_t part = pread(fd, buffer, min_u64(size - done, sizeof(buffer)), (off_t)done);

		if (part <= 0)
			return false;
		found = digest_bytes(found, buffer, (size_t)part);
		done += (size_t)part;
	}
	return found == digest;
}
