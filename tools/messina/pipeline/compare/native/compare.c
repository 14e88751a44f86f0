/* The loops of compare/hashing.py, which describes the formats. Tests hold the two equal.
 *
 * A row of PostgreSQL's with anything unusual in it is declined, and Python does that one.
 */

enum form { SAME, ESCAPED, INTEGER, TIMESTAMP, DATE, TIME, DECIMAL, VARINT, SPELT };
enum { DIGEST = 16, MOST_DIGITS = 36 };

typedef struct { uint64_t low, high; } hash;

typedef struct {
    hash (*xxh3_128)(const void *, size_t, uint64_t);
    uint64_t seed;
    const column *columns;
    const int64_t *ranges;
    int32_t column_count, key_count, partition_key_count, range_count, is_static;
} plan;

/* Numbers */

static byte *put_number(byte *out, int has_scale, int32_t scale, wide unscaled) {
    int size = 1;
    while (size < 16 && unscaled >> (8 * size - 1) != (unscaled < 0 ? -1 : 0)) size++;
    out = put(out, size + 4 * has_scale, 4);
    if (has_scale) out = put(out, (uint32_t)scale, 4);
    while (size--) *out++ = (byte)(unscaled >> 8 * size);
    return out;
}

/* Digests */

static byte *put_trimmed(byte *out, const byte *cell, int size) {
    int32_t scale = get32(cell);
    wide unscaled = get_signed(cell + 4, size - 4);
    for (; unscaled && unscaled % 10 == 0 && scale > INT32_MIN; scale--) unscaled /= 10;
    return put_number(out, 1, unscaled ? scale : 0, unscaled);
}

/* `row` is known to be whole, and `scratch` to be no shorter. */
static void digest(const plan *p, const byte *row, byte *scratch, byte *out) {
    byte *end = scratch;
    for (int i = 0; i < p->column_count; i++) {
        int32_t size = get32(row) < 0 ? 0 : get32(row);
        if (p->columns[i].trimmed && size > 4 && size <= 20) end = put_trimmed(end, row + 4, size);
        else end = put_bytes(end, row, 4 + (size_t)size);
        row += 4 + (size_t)size;
    }
    hash found = p->xxh3_128(scratch, end - scratch, p->seed);
    put(put(out, found.high, 8), found.low, 8);
}

/* Returns how many rows were digested. `offsets[rows]` gets that of the last row. */
int64_t digest_page(const plan *p, const byte *page, int64_t size, int64_t rows, byte *scratch,
                    byte *digests, uint32_t *offsets) {
    int64_t at = 0, kept = 0;
    for (int64_t row = 0; row < rows; row++) {
        int shown = 0;
        offsets[kept] = offsets[rows] = (uint32_t)at;
        for (int i = 0; i < p->column_count; i++) {
            if (size - at < 4) return MALFORMED;
            int32_t length = get32(page + at);
            if (length < -1) return MALFORMED;
            at += 4 + (length < 0 ? 0 : (int64_t)length);
            shown |= length >= 0 && (p->is_static ? i >= p->key_count : i == p->key_count - 1);
        }
        if (at > size) return MALFORMED;
        if (shown) digest(p, page + offsets[rows], scratch, digests + DIGEST * kept++);
    }
    return kept;
}

/* From PostgreSQL's binary forms to CQL's. Each returns NULL to decline. */

static byte *from_digits(byte *out, const byte *text, int size, int has_scale) {
    int negative = size && text[0] == '-', digits = 0, point = -1;
    wide unscaled = 0;
    for (int i = negative; i < size; i++) {
        if (text[i] == '.' && point < 0 && has_scale) point = digits;
        else if (text[i] < '0' || text[i] > '9' || ++digits > MOST_DIGITS) return NULL;
        else unscaled = unscaled * 10 + (text[i] - '0');
    }
    if (!digits) return NULL;
    if (negative) unscaled = -unscaled;
    return put_number(out, has_scale, point < 0 ? 0 : digits - point, unscaled);
}

static byte *from_integer(byte *out, const column *c, int64_t value) {
    const int64_t days_to_2000 = 10957;
    switch (c->form) {
    case TIMESTAMP:
        if (value % 1000) return NULL; /* as both infinities are */
        return put_cell(out, value / 1000 + days_to_2000 * 86400000, 8);
    case DATE:
        if (value >= INT32_MAX || value <= -INT32_MAX) return NULL;
        return put_cell(out, value + days_to_2000 + 0x80000000, 4);
    case TIME:
        return put_cell(out, (int64_t)((uint64_t)value * 1000), 8);
    default:
        if (value >> (8 * c->width - 1) != (value < 0 ? -1 : 0)) return NULL;
        return put_cell(out, value, c->width);
    }
}

static byte *from_field(byte *out, const column *c, const byte *field, int size) {
    if (c->form == SPELT || (c->form == ESCAPED && has_escape(field, size))) return NULL;
    if ((c->order == UUID || c->order == TIMEUUID) && size != 16) return NULL;
    if (c->form == SAME || c->form == ESCAPED) return put_bytes(put(out, size, 4), field, size);
    if (c->form >= DECIMAL) return from_digits(out, field, size, c->form == DECIMAL);
    return size > 0 && size <= 8 ? from_integer(out, c, (int64_t)get_signed(field, size)) : NULL;
}

static byte *from_row(const plan *p, const byte *field, byte *out) {
    for (int i = 0; i < p->column_count && out; i++) {
        int32_t size = get32(field);
        if (size >= 0) out = from_field(out, &p->columns[i], field + 4, size);
        else out = i < p->key_count ? NULL : put(out, UINT32_MAX, 4);
        field += 4 + (size < 0 ? 0 : size);
    }
    return out && get32(field) < 0 ? out : NULL; /* the last field has the exact values */
}

/* Positions */

static int is_wanted(const plan *p, int64_t token) {
    int low = 0, high = p->range_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (p->ranges[2 * middle] <= token) low = middle + 1;
        else high = middle;
    }
    return low && token <= p->ranges[2 * low - 1];
}

static byte *put_record(const plan *p, const byte *row, byte *scratch, byte *out) {
    const byte *cell = row;
    byte *entry = out + 4 + DIGEST;
    int64_t token = token_of(scratch, pack_partition_key(&cell, p->partition_key_count, scratch));
    if (!is_wanted(p, token)) return out;
    byte *end = put(entry, (uint64_t)token ^ 1ULL << 63, 8);
    for (int i = p->partition_key_count; i < p->key_count; i++, cell += 4 + get32(cell))
        end = put_sort_key(end, &p->columns[i], cell + 4, get32(cell));
    uint32_t key_size = (uint32_t)(cell - row);
    end = put_bytes(put_bytes(end, row, key_size), (const byte *)&key_size, 4);
    uint32_t entry_size = (uint32_t)(end - entry);
    memcpy(out, &entry_size, 4);
    digest(p, row, scratch, out + 4);
    return end;
}

/* Returns the bytes written. A cell in CQL's form is at most twice as long as in PostgreSQL's,
 * and its sort key twice that again. `declined` gets a count, then each such row's offset. */
int64_t make_records(const plan *p, const byte *batch, int64_t size, byte *out, int64_t room,
                     uint32_t *declined) {
    byte row[2 * LONGEST_ROW], scratch[2 * LONGEST_ROW], *end = out;
    declined[0] = 0;
    for (int64_t at = 0, start = 0; at < size; start = at) {
        at += 2;
        for (int i = 0; i <= p->column_count; i++) {
            if (size - at < 4) return MALFORMED;
            int32_t length = get32(batch + at);
            if (length < -1) return MALFORMED;
            at += 4 + (length < 0 ? 0 : (int64_t)length);
        }
        if (at > size) return MALFORMED;
        int fits = at - start <= LONGEST_ROW && 32 + 6 * (at - start) <= room - (end - out);
        if (fits && from_row(p, batch + start + 2, row)) end = put_record(p, row, scratch, end);
        else declined[++declined[0]] = (uint32_t)start;
    }
    return end - out;
}

/* Runs */

typedef struct { uint64_t token; const byte *record; } item;

static uint32_t entry_size(const byte *record) {
    uint32_t size;
    memcpy(&size, record, 4);
    return size;
}

static int compare_items(const void *left, const void *right) {
    const item *a = left, *b = right;
    if (a->token != b->token) return a->token < b->token ? -1 : 1;
    uint32_t m = entry_size(a->record), n = entry_size(b->record);
    int order = memcmp(a->record + 4 + DIGEST, b->record + 4 + DIGEST, m < n ? m : n);
    return order ? order : m != n ? (m < n ? -1 : 1) : memcmp(a->record + 4, b->record + 4, DIGEST);
}

/* Returns how many there are. `run` has four bytes more than `records`. */
int64_t sort_records(const byte *records, int64_t size, byte *run) {
    int64_t count = 0;
    for (int64_t at = 0; at < size; at += 4 + DIGEST + entry_size(records + at)) count++;
    item *items = malloc((count + 1) * sizeof(item));
    if (!items) return NO_MEMORY;
    for (int64_t i = 0; i < count; i++, records += 4 + DIGEST + entry_size(records))
        items[i] = (item){(uint64_t)get_signed(records + 4 + DIGEST, 8), records};
    qsort(items, count, sizeof(item), compare_items);
    byte *offsets = run + DIGEST * count, *entries = offsets + 4 * (count + 1);
    uint32_t offset = 0;
    for (int64_t i = 0; i < count; i++) {
        const byte *record = items[i].record;
        memcpy(run + DIGEST * i, record + 4, DIGEST);
        memcpy(offsets + 4 * i, &offset, 4);
        memcpy(entries + offset, record + 4 + DIGEST, entry_size(record));
        offset += entry_size(record);
    }
    memcpy(offsets + 4 * count, &offset, 4);
    free(items);
    return count;
}
