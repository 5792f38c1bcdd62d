/* A 64-bit hash, to tell whether two long pieces of data are the same. Not cryptographic. */
#ifndef SUPPORT_BASE_DIGEST_H
#define SUPPORT_BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from 0. The data may be divided among calls in any way. Digests are stored in files. */
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);

/* Whether the descriptor is of a regular file whose first bytes have this digest. */
bool file_starts_with(int fd, uint64_t size, uint64_t digest);

#endif
