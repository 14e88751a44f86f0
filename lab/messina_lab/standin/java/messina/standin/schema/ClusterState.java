package messina.standin.schema;

import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.cassandra.cql3.statements.schema.CreateTableStatement;
import org.apache.cassandra.schema.KeyspaceMetadata;
import org.apache.cassandra.schema.Keyspaces;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.SchemaConstants;
import org.apache.cassandra.schema.SchemaTransformation;
import org.apache.cassandra.schema.SchemaTransformations;
import org.apache.cassandra.schema.TableId;
import org.apache.cassandra.schema.TableMetadata;

/**
 * What ScyllaDB keeps in Raft, kept here in the extensions of an empty table. It then reaches every
 * node with the schema, changes in the same step as the schema, and costs a write no query.
 */
public final class ClusterState {
    private static final String KEYSPACE = SchemaConstants.DISTRIBUTED_KEYSPACE_NAME;
    private static final String TABLE = "standin_state";

    private ClusterState() {}

    public static void install() {
        createTable(TABLE, "(unused int PRIMARY KEY)");
    }

    /** Adds a table to system_distributed, in the same way on whichever node comes first. */
    public static void createTable(String name, String definition) {
        TableMetadata table = CreateTableStatement.parse("CREATE TABLE " + name + " " + definition, KEYSPACE)
                .id(TableId.unsafeDeterministic(KEYSPACE, name))
                .build();
        Schema.instance.transform(new SchemaTransformation() {
            @Override
            public Keyspaces apply(Keyspaces schema) {
                return SchemaTransformations.addTable(table, true).apply(schema);
            }

            /** The oldest time, so that a new node never overwrites what the cluster has. */
            @Override
            public Optional<Long> fixedTimestampMicros() {
                return Optional.of(0L);
            }
        });
    }

    /** The table whose extensions hold the state. */
    public static TableMetadata holder() {
        return Schema.instance.getTableMetadata(KEYSPACE, TABLE);
    }

    public static Keyspaces update(Keyspaces schema, String name, Consumer<Map<String, String>> change) {
        KeyspaceMetadata keyspace = schema.getNullable(KEYSPACE);
        TableMetadata holder = keyspace.tables.getNullable(TABLE);
        Map<String, String> entries = Extensions.read(holder, name);
        change.accept(entries);
        return schema.withAddedOrUpdated(
                keyspace.withSwapped(keyspace.tables.withSwapped(Extensions.with(holder, name, entries))));
    }
}
