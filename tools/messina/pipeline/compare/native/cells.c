/* Reading and writing cells, and the places of keys. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum order { TERMINATED, SIGNED, UNSIGNED, UUID, TIMEUUID };
enum { LONGEST_ROW = 16384, MALFORMED = -1, NO_MEMORY = -2 };

typedef uint8_t byte;
typedef __int128 wide;
typedef struct { int32_t form, width, trimmed, order, descending; } column;

/* Big-endian numbers */

static int32_t get32(const byte *at) {
    return (int32_t)((uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3]);
}

static wide get_signed(const byte *at, int size) {
    unsigned __int128 value = at[0] & 0x80 ? ~(unsigned __int128)0 : 0;
    while (size--) value = value << 8 | *at++;
    return (wide)value;
}

static byte *put(byte *out, uint64_t value, int size) {
    while (size--) *out++ = (byte)(value >> 8 * size);
    return out;
}

static byte *put_bytes(byte *out, const byte *from, size_t size) {
    return (byte *)memcpy(out, from, size) + size;
}

static byte *put_cell(byte *out, int64_t value, int size) {
    return put(put(out, size, 4), value, size);
}

/* Text */

static int has_escape(const byte *text, int size) {
    for (int i = 0; i + 2 < size; i++)
        if (text[i] == 0xEF && text[i + 1] == 0xB7 && text[i + 2] == 0x90) return 1;
    return 0;
}

/* Keys */

static uint64_t rotate(uint64_t value, int bits) { return value << bits | value >> (64 - bits); }

static uint64_t avalanche(uint64_t h) {
    h = (h ^ h >> 33) * 0xff51afd7ed558ccdULL;
    h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53ULL;
    return h ^ h >> 33;
}

/* MurmurHash3 as the partitioner has it, which takes the bytes of the last block as signed. */
static int64_t token_of(const byte *key, size_t size) {
    const uint64_t c1 = 0x87c37b91114253d5ULL, c2 = 0x4cf5ad432745937fULL;
    uint64_t h1 = 0, h2 = 0;
    for (size_t at = 0; at < size; at += 16) {
        int whole = size - at >= 16;
        uint64_t k[2] = {0, 0};
        for (size_t i = 0; i < 16 && at + i < size; i++)
            k[i / 8] ^= (whole ? key[at + i] : (uint64_t)(int8_t)key[at + i]) << i % 8 * 8;
        h1 ^= rotate(k[0] * c1, 31) * c2;
        if (whole) h1 = (rotate(h1, 27) + h2) * 5 + 0x52dce729;
        h2 ^= rotate(k[1] * c2, 33) * c1;
        if (whole) h2 = (rotate(h2, 31) + h1) * 5 + 0x38495ab5;
    }
    h1 ^= size, h2 ^= size;
    h1 += h2, h2 += h1;
    int64_t token = (int64_t)(avalanche(h1) + avalanche(h2));
    return token == INT64_MIN ? INT64_MAX : token;
}

/* As the partitioner takes it. Moves `cell` past the key, and returns the packed size. */
static size_t pack_partition_key(const byte **cell, int count, byte *out) {
    byte *end = out;
    for (int i = 0; i < count; i++, *cell += 4 + get32(*cell)) {
        if (count > 1) end = put(end, get32(*cell), 2);
        end = put_bytes(end, *cell + 4, get32(*cell));
        if (count > 1) *end++ = 0;
    }
    return end - out;
}

static byte *put_time_first(byte *out, const byte *id) {
    return put_bytes(put_bytes(put_bytes(out, id + 6, 2), id + 4, 2), id, 4);
}

/* As model/ordering.py. */
static byte *put_sort_key(byte *out, const column *c, const byte *cell, int size) {
    byte *start = out;
    *out++ = size ? 3 : 2;
    if (size && c->order == TERMINATED) {
        for (int i = 0; i < size; i++)
            if (!(*out++ = cell[i])) *out++ = 0xFF;
        out = put(out, 0, 2);
    } else if (size && c->order == TIMEUUID) {
        out = put_time_first(out, cell);
        for (int i = 8; i < 16; i++) *out++ = cell[i] ^ 0x80;
    } else if (size && c->order == UUID) {
        *out++ = cell[6] >> 4;
        out = cell[6] >> 4 == 1 ? put_time_first(out, cell) : put_bytes(out, cell, 8);
        out = put_bytes(out, cell + 8, 8);
    } else if (size) {
        out = put_bytes(out, cell, size);
        if (c->order == SIGNED) start[1] ^= 0x80;
    }
    for (; c->descending && start < out; start++) *start = (byte)~*start;
    return out;
}
