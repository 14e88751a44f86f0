package messina.standin.config;

/** What the stand-in calls itself. */
public final class Release {
    /** Shaped like the vendor's version, and always holding the word "standin". */
    public static final String VERSION = Release.class.getPackage().getImplementationVersion();

    public static final String BANNER =
            "ScyllaDB stand-in " + VERSION + ": Apache Cassandra with Messina's plug-in, not ScyllaDB";

    /** What ScyllaDB reports as its Cassandra version, whatever its own is. */
    public static final String CASSANDRA_COMPATIBILITY = "3.0.8";

    private Release() {}
}
