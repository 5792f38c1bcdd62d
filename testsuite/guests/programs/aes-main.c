/* Mbed TLS's table-driven AES with each key size: CBC there and back, then CTR. */
#include <stdio.h>
#include <string.h>

#include "mbedtls/aes.h"
#include "runtime.h"

enum { SIZE = 4096, ROUNDS = 500 };

static unsigned char plain[SIZE], secret[SIZE], copy[SIZE];
static mbedtls_aes_context aes;

/* The example in appendix C.1 of FIPS 197. */
static void check_known_answer(void)
{
	unsigned char key[16], block[16];

	for (int i = 0; i < 16; i++) {
		key[i] = (unsigned char)i;
		block[i] = (unsigned char)(0x11 * i);
	}
	CHECK(!mbedtls_aes_setkey_enc(&aes, key, 128));
	CHECK(!mbedtls_aes_crypt_ecb(&aes, MBEDTLS_AES_ENCRYPT, block, block));
	CHECK(!memcmp(block, "\x69\xc4\xe0\xd8\x6a\x7b\x04\x30\xd8\xcd\xb7\x80\x70\xb4\xc5\x5a",
		      16));
}

/* Each round takes its key and its text from the one before. */
static void run_round(int bits)
{
	unsigned char key[32], forward[16] = { 0 }, backward[16] = { 0 }, stream[16];
	size_t offset = 0;

	memcpy(key, plain + SIZE - sizeof key, sizeof key);
	CHECK(!mbedtls_aes_setkey_enc(&aes, key, bits));
	CHECK(!mbedtls_aes_crypt_cbc(&aes, MBEDTLS_AES_ENCRYPT, SIZE, forward, plain, secret));
	CHECK(!mbedtls_aes_setkey_dec(&aes, key, bits));
	CHECK(!mbedtls_aes_crypt_cbc(&aes, MBEDTLS_AES_DECRYPT, SIZE, backward, secret, copy));
	CHECK(!memcmp(copy, plain, SIZE));
	CHECK(!mbedtls_aes_setkey_enc(&aes, key, bits));
	CHECK(!mbedtls_aes_crypt_ctr(&aes, SIZE, &offset, forward, stream, secret, plain));
}

int main(void)
{
	mbedtls_aes_init(&aes);
	check_known_answer();
	for (int bits = 128; bits <= 256; bits += 64) {
		for (int round = 0; round < ROUNDS; round++)
			run_round(bits);
		digest(plain, SIZE);
		printf("AES-%d: %02x%02x%02x%02x\n", bits, plain[0], plain[1], plain[2], plain[3]);
	}
	return 0;
}
