/* From a scan's page to rows of the stage, as a binary COPY. Tests hold it to observation.py.
 *
 * It takes the rows that make one event, and declines any other, which Python then does.
 */

enum wire { AS_LONG, AS_DAYS, AS_IT_IS, AS_TEXT, AS_FLAG, AS_UUID, AS_DECIMAL, AS_VARINT, AS_OTHER };
enum { PARTITION_BYTES = 20, LONGEST_NAME = 1024, LARGEST_SCALE = 60, TEXT_OID = 25 };

typedef struct {
    /* libsodium's: the digest, the data and a key, each with its size. */
    int (*blake2b)(byte *, size_t, const byte *, unsigned long long, const byte *, size_t);
    const column *columns;
    const byte *constants; /* What each row begins with. */
    const byte *fields;    /* The name of each column outside the key, framed. */
    const byte *table;
    int64_t settled, logged_from;
    int32_t column_count, key_count, partition_key_count, constants_size, table_size, is_first;
} staging;

static const byte *after(const byte *cell) { return cell + 4 + (get32(cell) < 0 ? 0 : get32(cell)); }

/* Wire values. Each returns NULL to decline. */

static byte *put_uuid(byte *out, const byte *id) {
    out = put(out, 36, 4);
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *out++ = '-';
        *out++ = "0123456789abcdef"[id[i] >> 4];
        *out++ = "0123456789abcdef"[id[i] & 15];
    }
    return out;
}

static byte *put_spelt(byte *out, const byte *unscaled, int size, int32_t scale) {
    if (size < 1 || size > 16 || scale < 0 || scale > LARGEST_SCALE) return NULL;
    wide value = get_signed(unscaled, size);
    unsigned __int128 left = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    byte text[LARGEST_SCALE + 3], *end = text + sizeof text, *start = end;
    for (int place = 0; left || place <= scale; place++, left /= 10) {
        if (scale && place == scale) *--start = '.';
        *--start = '0' + (byte)(left % 10);
    }
    if (value < 0) *--start = '-';
    return put_bytes(put(out, end - start, 4), start, end - start);
}

static byte *put_wire(byte *out, const column *c, const byte *cell) {
    int32_t size = get32(cell);
    const byte *value = cell + 4;
    if (size < 0) return put(out, UINT32_MAX, 4);
    if (c->width && size != c->width) return NULL;
    switch (c->form) {
    case AS_LONG: return put_cell(out, (int64_t)get_signed(value, size), 8);
    case AS_DAYS: return put_cell(out, (int64_t)(uint32_t)get32(value) - 0x80000000, 8);
    case AS_FLAG: return *value > 1 ? NULL : put_cell(out, *value, 1);
    case AS_UUID: return put_uuid(out, value);
    case AS_VARINT: return put_spelt(out, value, size, 0);
    case AS_DECIMAL: return size > 4 ? put_spelt(out, value + 4, size - 4, get32(value)) : NULL;
    case AS_TEXT:
        if (memchr(value, 0, size) || has_escape(value, size)) return NULL;
        /* fall through */
    case AS_IT_IS: return put_bytes(out, cell, 4 + (size_t)size);
    default: return NULL;
    }
}

/* Rows */

/* False if a cell expires, or is too new to share the row's moment. */
static int find_moment(const staging *s, const byte *times, int64_t *moment) {
    int64_t newest = -1;
    for (int i = s->key_count; i < s->column_count; i++, times = after(after(times))) {
        if (get32(after(times)) >= 0) return 0;
        if (get32(times) < 0) continue;
        int64_t written = get32(times) == 8 ? (int64_t)get_signed(times + 4, 8) : -1;
        if (written < 0 || (s->is_first ? written >= s->logged_from : written > s->settled)) return 0;
        if (written > newest) newest = written;
    }
    *moment = s->is_first && newest >= 0 ? newest : s->settled;
    return 1;
}

static byte *put_row_key(const staging *s, const byte *cell, byte *out) {
    byte packed[LONGEST_ROW];
    size_t size = pack_partition_key(&cell, s->partition_key_count, packed);
    out = put(out, (uint64_t)token_of(packed, size) ^ 1ULL << 63, 8);
    s->blake2b(out, PARTITION_BYTES - 8, packed, size, NULL, 0);
    out += PARTITION_BYTES - 8;
    for (int i = s->partition_key_count; i < s->key_count; i++, cell = after(cell))
        out = put_sort_key(out, &s->columns[i], cell + 4, get32(cell));
    return out;
}

static byte *put_correlation_id(const staging *s, const byte *key, int64_t moment, byte *out) {
    byte position[LONGEST_NAME + 2 * LONGEST_ROW + 64], id[16];
    byte *end = put_bytes(put_bytes(position, s->table, s->table_size), key + 4, get32(key));
    end += sprintf((char *)end, "/%lld/0", (long long)moment);
    s->blake2b(id, 16, position, end - position, NULL, 0);
    id[6] = (id[6] & 0x0F) | 0x40;
    id[8] = (id[8] & 0x3F) | 0x80;
    return put_uuid(out, id);
}

static byte *put_touched(const staging *s, const byte *cell, byte *out) {
    byte *names = out + 24, *end = names;
    const byte *field = s->fields;
    int count = 0;
    for (int i = s->key_count; i < s->column_count; i++, cell = after(cell), field = after(field))
        if (get32(cell) >= 0 || !s->is_first) end = put_bytes(end, field, 4 + get32(field)), count++;
    /* An array's header: its size, dimensions, nulls and type, then its length and first index. */
    const uint32_t header[] = {end - out - 4, 1, 0, TEXT_OID, count, 1};
    for (int i = 0; i < 6; i++) out = put(out, header[i], 4);
    return end;
}

/* Appends the framed row key to `keys`, unless it declines. */
static byte *put_staged(const staging *s, const byte *row, byte *out, byte **keys) {
    const byte *cell = row, *cells = NULL;
    out = put_bytes(out, s->constants, s->constants_size);
    for (int i = 0; i < s->column_count; i++, cell = after(cell)) {
        if (i < s->key_count && get32(cell) < 0) return NULL;
        if (i == s->key_count - 1) cells = after(cell);
        if (!(out = put_wire(out, &s->columns[i], cell))) return NULL;
    }
    int64_t moment;
    if (cells - row > LONGEST_ROW || !find_moment(s, cell, &moment)) return NULL;
    byte *key = out;
    out = put_row_key(s, row, key + 4);
    put(key, out - key - 4, 4);
    *keys = put_bytes(*keys, key, out - key);
    out = put_correlation_id(s, key, moment, put_cell(out, moment, 8));
    return put_touched(s, cells, out);
}

/* Returns the bytes written. scan/pages.py works out the room that `out` and `keys` need.
 * `declined` gets a count, then each such row's offset. */
int64_t stage_page(const staging *s, const byte *page, int64_t size, int64_t rows, byte *out,
                   byte *keys, uint32_t *declined) {
    byte *end = out;
    if (rows < 0) return MALFORMED;
    declined[0] = 0;
    for (int64_t at = 0, start = 0; rows--; start = at) {
        for (int i = 0; i < 3 * s->column_count - 2 * s->key_count; i++) {
            if (size - at < 4 || get32(page + at) < -1) return MALFORMED;
            at = after(page + at) - page;
        }
        if (at > size) return MALFORMED;
        byte *staged = s->table_size > LONGEST_NAME ? NULL : put_staged(s, page + start, end, &keys);
        if (staged) end = staged;
        else declined[++declined[0]] = (uint32_t)start;
    }
    return end - out;
}
