package messina.standin.cdc;

/** The values of cdc$operation, each with its place among the deltas of one timestamp. */
enum Operation {
    PREIMAGE(0, 0),
    UPDATE(1, 2),
    INSERT(2, 1),
    ROW_DELETE(3, 3),
    PARTITION_DELETE(4, 5),
    RANGE_START_INCLUSIVE(5, 4),
    RANGE_START_EXCLUSIVE(6, 4),
    RANGE_END_INCLUSIVE(7, 4),
    RANGE_END_EXCLUSIVE(8, 4),
    POSTIMAGE(9, 6);

    final byte code;
    final int rank;

    Operation(int code, int rank) {
        this.code = (byte) code;
        this.rank = rank;
    }
}
