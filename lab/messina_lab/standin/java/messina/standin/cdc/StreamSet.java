package messina.standin.cdc;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;

/** The streams of one generation, keyed by the last token of the range that they serve. */
public record StreamSet(NavigableMap<Long, List<ByteBuffer>> byRangeEnd) {
    private static final int ID_VERSION = 1;

    /** Ranges of uneven size, the first of which wraps round the ring, with a stream for each shard. */
    static StreamSet forVnodes(int streams, Random random) {
        int shards = streams % 2 == 0 ? 2 : 1;
        NavigableMap<Long, List<ByteBuffer>> ranges = new TreeMap<>();
        for (long end : random.longs(streams / shards).sorted().toArray()) {
            List<ByteBuffer> ids = new ArrayList<>();
            for (int shard = 0; shard < shards; shard++) {
                ids.add(id(end - shard, ranges.size(), random));
            }
            ranges.put(end, ids);
        }
        return new StreamSet(ranges);
    }

    /** Equal ranges with one stream each, at the tablet's last token. The count is a power of two. */
    static StreamSet forTablets(int tablets, Random random) {
        long width = Long.divideUnsigned(-1L, tablets) + 1;
        NavigableMap<Long, List<ByteBuffer>> ranges = new TreeMap<>();
        for (int i = 0; i < tablets; i++) {
            long end = Long.MAX_VALUE - i * width;
            ranges.put(end, List.of(id(end, 0, random)));
        }
        return new StreamSet(ranges);
    }

    /** A token, then 38 random bits, a 22-bit vnode index and a 4-bit version. */
    private static ByteBuffer id(long token, long vnode, Random random) {
        return ByteBuffer.allocate(16).putLong(token).putLong(random.nextLong() << 26 | vnode << 4 | ID_VERSION).flip();
    }

    ByteBuffer streamFor(long token) {
        Map.Entry<Long, List<ByteBuffer>> range = byRangeEnd.ceilingEntry(token);
        List<ByteBuffer> shards = (range == null ? byRangeEnd.firstEntry() : range).getValue();
        return shards.get(Math.floorMod(token, shards.size())).duplicate();
    }

    public List<ByteBuffer> ids() {
        return byRangeEnd.values().stream().flatMap(List::stream).map(ByteBuffer::duplicate).toList();
    }
}
