package messina.standin.describe;

import static java.util.stream.Collectors.joining;
import static messina.standin.describe.Description.identifier;
import static messina.standin.describe.Description.literal;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import messina.standin.schema.CdcOptions;
import messina.standin.schema.Extensions;
import messina.standin.schema.RateLimit;
import messina.standin.schema.TombstoneGc;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.schema.DroppedColumn;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.schema.TableParams;
import org.apache.cassandra.schema.ViewMetadata;

/** A table or view as CQL, laid out as ScyllaDB does it. */
public final class TableText {
    private static final String AND = "\n    AND ";

    private TableText() {}

    /** With internals, this holds the id, and may be several statements that replay dropped columns. */
    public static String create(TableMetadata table, boolean internals) {
        StringBuilder text = new StringBuilder(table.isView() ? viewHead(table) : tableHead(table, internals));
        text.append("WITH ").append(internals ? "ID = " + table.id + "\nAND " : "");
        if (!table.clusteringColumns().isEmpty()) {
            text.append(table.clusteringColumns().stream()
                    .map(column -> column.name.toCQLString() + " " + column.clusteringOrder())
                    .collect(joining(", ", "CLUSTERING ORDER BY (", ")" + AND)));
        }
        text.append(options(table)).append(";\n");
        for (DroppedColumn dropped : internals ? table.droppedColumns.values() : List.<DroppedColumn>of()) {
            text.append(String.format("\nALTER TABLE %s DROP %s USING TIMESTAMP %d;",
                    table, dropped.column.name.toCQLString(), dropped.droppedTime));
            ColumnMetadata addedAgain = table.getColumn(dropped.column.name);
            if (addedAgain != null) {
                text.append(String.format("\nALTER TABLE %s ADD %s;", table, definition(addedAgain)));
            }
        }
        return text.toString();
    }

    static String alter(TableMetadata table) {
        return "ALTER TABLE " + table + " WITH " + options(table) + ";\n";
    }

    static String map(Map<String, String> entries) {
        return entries.entrySet().stream()
                .map(entry -> literal(entry.getKey()) + ": " + literal(entry.getValue()))
                .collect(joining(", ", "{", "}"));
    }

    private static String tableHead(TableMetadata table, boolean internals) {
        List<ColumnMetadata> columns = columns(table);
        if (internals) {
            columns.removeIf(column -> table.droppedColumns.containsKey(column.name.bytes));
            table.droppedColumns.values().forEach(dropped -> columns.add(dropped.column));
        }
        String definitions = columns.stream().map(column -> "\n    " + definition(column) + ",").collect(joining());
        return "CREATE TABLE " + table + " (" + definitions + primaryKey(table) + "\n) ";
    }

    private static String viewHead(TableMetadata table) {
        ViewMetadata view = Schema.instance.getView(table.keyspace, table.name);
        return String.format("CREATE MATERIALIZED VIEW %s AS\n    SELECT %s\n    FROM %s.%s\n    WHERE %s%s\n    ",
                table, view.includeAllColumns ? "*" : names(columns(table)), identifier(table.keyspace),
                identifier(view.baseTableName), view.whereClause.toCQLString(), primaryKey(table));
    }

    private static List<ColumnMetadata> columns(TableMetadata table) {
        List<ColumnMetadata> columns = new ArrayList<>();
        table.allColumnsInSelectOrder().forEachRemaining(columns::add);
        return columns;
    }

    private static String definition(ColumnMetadata column) {
        return column.name.toCQLString() + " " + column.type.asCQL3Type() + (column.isStatic() ? " STATIC" : "");
    }

    private static String primaryKey(TableMetadata table) {
        String partition = names(table.partitionKeyColumns());
        return Stream.concat(
                        Stream.of(table.partitionKeyColumns().size() > 1 ? "(" + partition + ")" : partition),
                        table.clusteringColumns().stream().map(column -> column.name.toCQLString()))
                .collect(joining(", ", "\n    PRIMARY KEY (", ")"));
    }

    private static String names(List<ColumnMetadata> columns) {
        return columns.stream().map(column -> column.name.toCQLString()).collect(joining(", "));
    }

    private static String options(TableMetadata table) {
        TableParams params = table.params;
        Map<String, Object> options = new LinkedHashMap<>();
        options.put("bloom_filter_fp_chance", number(params.bloomFilterFpChance));
        options.put("caching", "{'keys': 'ALL', 'rows_per_partition': 'ALL'}");
        options.put("comment", literal(params.comment));
        options.put("compaction", "{'class': 'IncrementalCompactionStrategy'}");
        options.put("compression", "{'sstable_compression': 'LZ4WithDictsCompressor'}");
        options.put("crc_check_chance", number(params.crcCheckChance));
        options.put("default_time_to_live", params.defaultTimeToLive);
        options.put("gc_grace_seconds", params.gcGraceSeconds);
        options.put("max_index_interval", params.maxIndexInterval);
        options.put("memtable_flush_period_in_ms", params.memtableFlushPeriodInMs);
        options.put("min_index_interval", params.minIndexInterval);
        options.put("speculative_retry", "'99.0PERCENTILE'");
        options.putAll(Extensions.read(table, Extensions.RECORDED_OPTIONS));
        for (String extension : List.of(CdcOptions.NAME, RateLimit.NAME, TombstoneGc.NAME)) {
            if (params.extensions.containsKey(extension)) {
                options.put(extension, map(Extensions.read(table, extension)));
            }
        }
        return options.entrySet().stream()
                .map(entry -> entry.getKey() + " = " + entry.getValue())
                .collect(joining(AND));
    }

    private static String number(double value) {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
    }
}
