/* BLAKE2b without a key (RFC 7693), so that no host needs another library for it. */

static const uint64_t BLAKE_START[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};
/* The order in which each round takes a block's words, a hex digit for each. */
static const uint64_t BLAKE_SCHEDULE[10] = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
    0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
    0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
};

static void blake_block(uint64_t *state, const uint64_t *words, size_t so_far, int is_last) {
    uint64_t v[16];
    memcpy(v, state, 64);
    memcpy(v + 8, BLAKE_START, 64);
    v[12] ^= so_far;
    if (is_last) v[14] = ~v[14];
#pragma GCC unroll 12
    for (int round = 0; round < 12; round++) {
#pragma GCC unroll 16
        for (int step = 0; step < 16; step++) {
            int lane = step / 2 % 4, slant = step / 8, is_second = step % 2;
            uint64_t *a = v + lane, *b = v + 4 + (lane + slant) % 4;
            uint64_t *c = v + 8 + (lane + 2 * slant) % 4, *d = v + 12 + (lane + 3 * slant) % 4;
            *a += *b + words[BLAKE_SCHEDULE[round % 10] >> (60 - 4 * step) & 15];
            *d = rotate(*d ^ *a, is_second ? 48 : 32);
            *c += *d;
            *b = rotate(*b ^ *c, is_second ? 1 : 40);
        }
    }
    for (int i = 0; i < 8; i++) state[i] ^= v[i] ^ v[i + 8];
}

static byte *put_blake2b(byte *out, int digest_size, const byte *data, size_t size) {
    uint64_t state[8];
    memcpy(state, BLAKE_START, 64);
    state[0] ^= 0x01010000 | digest_size;
    size_t at = 0;
    do {
        uint64_t words[16] = {0};
        for (int i = 0; i < 128 && at < size; i++) words[i / 8] |= (uint64_t)data[at++] << i % 8 * 8;
        blake_block(state, words, at, at == size);
    } while (at < size);
    for (int i = 0; i < digest_size; i++) *out++ = (byte)(state[i / 8] >> i % 8 * 8);
    return out;
}
