package messina.standin.config;

import java.util.Arrays;
import java.util.stream.Stream;

/** What the stand-in calls itself. */
public final class Release {
    /** Shaped like the vendor's version. A test may name an older one, to meet that one's faults. */
    public static final String VERSION =
            System.getenv().getOrDefault("STANDIN_RELEASE", Release.class.getPackage().getImplementationVersion());

    public static final String BANNER =
            "ScyllaDB stand-in " + VERSION + ": Apache Cassandra with Messina's plug-in, not ScyllaDB";

    /** What ScyllaDB reports as its Cassandra version, whatever its own is. */
    public static final String CASSANDRA_COMPATIBILITY = "3.0.8";

    private Release() {}

    public static boolean hasCdcOnTablets() {
        return isAtLeast(2025, 4, 0);
    }

    /** Of the patches that lose rows in a load, only those of 2025.1 are imitated. */
    public static boolean loadsEveryTablet() {
        return isAtLeast(2025, 1, 11);
    }

    private static boolean isAtLeast(int... wanted) {
        int[] own = Stream.of(VERSION.split("[.-]")).limit(wanted.length).mapToInt(Integer::parseInt).toArray();
        return Arrays.compare(own, wanted) >= 0;
    }
}
